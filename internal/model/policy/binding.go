package policy

import (
	"cmp"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Origin is the kind of object behind a Binding, in order of precedence.
type Origin int

// The origins.
const (
	FromAutoscaler Origin = iota
	FromVPA
	FromSizingPolicy
	FromClusterSizingPolicy
	FromGoldilocks
)

// Kind is that of the object.
func (o Origin) Kind() string {
	switch o {
	case FromAutoscaler:
		return "Autoscaler"
	case FromSizingPolicy:
		return "SizingPolicy"
	case FromClusterSizingPolicy:
		return "ClusterSizingPolicy"
	default:
		return "VerticalPodAutoscaler"
	}
}

// Binding ties a Policy to the workloads that an Autoscaler or a VPA targets, or that a SizingPolicy selects.
type Binding struct {
	Origin  Origin
	Name    string
	Created time.Time
	// Target is zero for a SizingPolicy, and Priority for anything else.
	Target   workload.Ref
	Priority int32
	Policy   Policy
	// Horizontal is the HPA that an Autoscaler asks for, if any.
	Horizontal *snugv1.Horizontal
	// Recommender is the recommender that a VPA names.
	Recommender string
	// Invalid says why the object can't be followed. An Autoscaler or a VPA then only recommends, and a SizingPolicy holds.
	Invalid string
	// Unused lists the fields that are set but have no meaning under snug's sizing.
	Unused []string
}

func (b *Binding) String() string { return b.Origin.Kind() + "/" + b.Name }

// IsVPA is true for a VerticalPodAutoscaler, whether written or generated.
func (b *Binding) IsVPA() bool { return b.Origin == FromVPA || b.Origin == FromGoldilocks }

// IsPolicy is true for a SizingPolicy of either scope.
func (b *Binding) IsPolicy() bool {
	return b.Origin == FromSizingPolicy || b.Origin == FromClusterSizingPolicy
}

// Acts is true for a binding that changes pods.
func (b *Binding) Acts() bool {
	if b.Policy.Mode != snugv1.ModeRecommend {
		return true
	}
	for _, rules := range b.Policy.Containers {
		if rules.Boost != (Boost{}) {
			return true
		}
	}
	return false
}

// ServedBy is false for a VPA that names another recommender.
func (b *Binding) ServedBy(recommender string) bool {
	return !b.IsVPA() || b.Recommender == recommender
}

// Compare sorts the bindings on one workload, the winner first: by Origin, then the highest priority, then the oldest.
// Among Autoscalers and written VPAs, and among generated ones, one that changes pods comes first.
func (b *Binding) Compare(o *Binding) int {
	tier := func(b *Binding) Origin { return max(b.Origin, FromVPA) }
	idle := func(b *Binding) int {
		if b.IsPolicy() || b.Acts() {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(tier(b), tier(o)), cmp.Compare(idle(b), idle(o)), cmp.Compare(b.Origin, o.Origin), cmp.Compare(o.Priority, b.Priority), b.CompareAge(o))
}

// CompareAge sorts the oldest first, and then by name.
func (b *Binding) CompareAge(o *Binding) int {
	return cmp.Or(b.Created.Compare(o.Created), cmp.Compare(b.Name, o.Name))
}

// Winner is the first by Compare of the bindings that a recommender serves, or nil.
func Winner(bindings []*Binding, recommender string) *Binding {
	return First(bindings, func(b *Binding) bool { return b.ServedBy(recommender) })
}

// First is the first by Compare of the bindings that match, or nil.
func First(bindings []*Binding, matches func(*Binding) bool) (first *Binding) {
	for _, b := range bindings {
		if matches(b) && (first == nil || b.Compare(first) < 0) {
			first = b
		}
	}
	return first
}

// HorizontalWinner is the oldest Autoscaler that asks for an HPA, or nil.
func HorizontalWinner(bindings []*Binding) (oldest *Binding) {
	for _, b := range bindings {
		if b.Horizontal != nil && (oldest == nil || b.CompareAge(oldest) < 0) {
			oldest = b
		}
	}
	return oldest
}

// Default is the policy of a workload that has no binding.
func Default() Policy { return Policy{Mode: snugv1.ModeRecommend} }
