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
	FromGoldilocks
)

// Binding ties a Policy to whatever a target covers. It is read from an Autoscaler or a VPA.
type Binding struct {
	Origin  Origin
	Name    string
	Created time.Time
	Target  workload.Ref
	Policy  Policy
	// Recommender is the recommender that a VPA names.
	Recommender string
	// Invalid says why the object can't be followed. Its Policy then only recommends.
	Invalid string
	// Unused lists the fields that are set but have no meaning under snug's sizing.
	Unused []string
}

func (c *Binding) String() string {
	if c.Origin == FromAutoscaler {
		return "Autoscaler/" + c.Name
	}
	return "VerticalPodAutoscaler/" + c.Name
}

// Acts is true for a binding that changes pods.
func (c *Binding) Acts() bool {
	if c.Policy.Mode != snugv1.ModeRecommend {
		return true
	}
	for _, rules := range c.Policy.Containers {
		if rules.Boost != (Boost{}) {
			return true
		}
	}
	return false
}

// ServedBy is false for a VPA that names another recommender.
func (c *Binding) ServedBy(recommender string) bool {
	return c.Origin == FromAutoscaler || c.Recommender == recommender
}

// Compare sorts the bindings on one workload, the winner first: one that changes pods, then an
// Autoscaler before a VPA before a generated VPA, then the oldest, then by name.
func (c *Binding) Compare(o *Binding) int {
	idle := func(c *Binding) int {
		if c.Acts() {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(idle(c), idle(o)), cmp.Compare(c.Origin, o.Origin), c.Created.Compare(o.Created), cmp.Compare(c.Name, o.Name))
}

// Default is the policy of a workload that nothing bindings.
func Default() Policy { return Policy{Mode: snugv1.ModeRecommend} }
