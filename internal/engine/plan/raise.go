package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Raise is a higher memory limit that may not be in force, although the pod's status shows it.
type Raise struct {
	At time.Time `json:"at"`
	// From are the sizes that the pod had.
	From []compute.Size `json:"from"`
}

// KeepsPodLimit reports whether a kubelet may leave a pod's cgroup at its old memory limit when a
// container is resized while it is down (kubernetes/kubernetes#138760). An unknown version may.
func KeepsPodLimit(kubelet string) bool {
	v, err := version.ParseGeneric(kubelet)
	if err != nil {
		return true
	}
	switch v.Minor() {
	case 35:
		return v.Patch() <= 8
	case 36:
		return v.Patch() <= 3
	default:
		return v.Minor() < 35
	}
}

// noteRaise keeps the raises that such a kubelet may miss. A resize of a running container sets the pod's cgroup right.
func (p *planner) noteRaise(move Move) {
	const r = compute.Memory
	pod, whileDown, whileRunning := move.Pod, false, false
	for i, c := range pod.Containers {
		if move.Sizes[i].Limit[r] == 0 {
			return // the pod's cgroup has no limit
		}
		whileDown = whileDown || !c.Running && move.Sizes[i].Limit[r] > c.Actual.Limit[r]
		whileRunning = whileRunning || c.Running && move.Sizes[i].Limit[r] != c.Actual.Limit[r]
	}
	if _, noted := p.State.Raises[pod.UID]; whileRunning {
		delete(p.State.Raises, pod.UID)
	} else if whileDown && !noted && KeepsPodLimit(p.Kubelets[pod.Node]) {
		put(&p.State.Raises, pod.UID, Raise{p.Now, actualSizes(pod)})
	}
}

// proveRaise takes in a pod's use of memory. Above its old limit, it shows that the raise took.
func (s *State) proveRaise(pod *workload.Pod, bytes int64) {
	if raise, noted := s.raiseOf(pod); noted && bytes > pod.Total(raise.From).Limit[compute.Memory] {
		delete(s.Raises, pod.UID)
	}
}

// LimitInForce is the memory limit that a container which shows this one must be taken to have.
func (s *State) LimitInForce(pod *workload.Pod, container string, shown int64) int64 {
	raise, noted := s.raiseOf(pod)
	if i := slices.IndexFunc(pod.Containers, func(c workload.Container) bool { return c.Name == container }); noted && i >= 0 {
		return min(shown, raise.From[i].Limit[compute.Memory])
	}
	return shown
}

func (s *State) raiseOf(pod *workload.Pod) (Raise, bool) {
	raise := s.Raises[pod.UID]
	return raise, len(raise.From) == len(pod.Containers)
}

// replaceIfRaiseFailed turns to a new pod once a container that started after such a raise is killed too.
func (p *planner) replaceIfRaiseFailed(c choice) choice {
	raise, noted := p.State.raiseOf(c.Pod)
	if !noted || c.Way != "" || c.Pod.Resizing() || !slices.ContainsFunc(c.Pod.Containers, func(c workload.Container) bool {
		return c.Exit.ForMemory() && !c.LastStart.Before(raise.At.Truncate(time.Second))
	}) {
		return c
	}
	c.hold = Holdf(RaiseNotInForce, "pod %s was OOM-killed again after a raise: its kubelet may keep a crashing pod at its old limit of %s, so only a new pod gets more. Delete the pod, or use InPlaceOrRecreate",
		c.Pod.Name, compute.Memory.Format(c.Pod.Total(raise.From).Limit[compute.Memory]))
	if p.Policy.Evicts() && p.protection(c.Pod) == nil && meets(p.Policy.Only, raise.From, c.Sizes) {
		c.Way, c.hold = Evict, nil
	}
	return c
}
