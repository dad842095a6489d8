package plan

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/workload"
)

// leakFactor is how far Auto raises a limit above the template's when no max is set, so that a leak still stops.
const leakFactor = 4

// wish is what the policy wants for one resource of one container, before the namespace has its say.
type wish struct {
	request, limit int64
	// equal is true where the limit follows the request.
	equal bool
	bind  *Hold
}

func (f *Fitting) wish(pod *workload.Pod, c *workload.Container, r compute.Resource, target Target) wish {
	rule := f.Policy.For(c.Name).Resource[r]
	if rule.Ignore || target.AtLeast[r] == 0 || f.Leave[r] || f.NoRestart && c.RestartsOn[r] || r == compute.CPU && c.AfterBoost != nil {
		return wish{request: c.Spec.Request[r], limit: c.Spec.Limit[r]}
	}
	if c.Written.PinnedAtZero[r] {
		return wish{request: c.Spec.Request[r], limit: c.Spec.Limit[r], bind: Holdf(ZeroLimit, `the API server allows no %s request above a limit of "0": remove the limit to have it sized`, r)}
	}
	own := max(c.Original.Request[r], c.Spec.Request[r])
	w := wish{request: max(min(own, compute.OrUnbounded(target.AtMost[r])), target.AtLeast[r])}
	if needs := min(r.RoundUp(c.Runtime.Needs), own); r == compute.Memory && w.request < needs {
		w.request, w.bind = needs, Holdf(RuntimeNeeds, "its configured heap needs %s with overhead", r.Format(r.RoundUp(c.Runtime.Needs)))
	}
	if hasWholeCores(pod, c, r) {
		w.keepWholeCores(rule)
	}
	if f.InPlace && r == compute.CPU && w.request == c.BoostedCPU {
		w.request-- // or it would pass for the startup boost, and be taken away again
	}
	w.setLimit(c, r, rule, target)

	if r == compute.Memory {
		f.guardMemory(&w, c, target)
	}
	if f.KeepRequests[r] {
		w.request, w.bind = c.Spec.Request[r], nil
	}
	if f.OnlyRaise || f.KeepRequests[r] {
		w.request = max(w.request, c.Spec.Request[r])
		if w.limit = max(w.limit, c.Spec.Limit[r]); c.Spec.Limit[r] == 0 {
			w.limit = 0
		}
	}
	return w
}

// hasWholeCores is true for CPU that the static CPU manager would pin to cores of its own. A node
// doesn't tell its policy, and a fraction would move the container to the shared pool.
func hasWholeCores(pod *workload.Pod, c *workload.Container, r compute.Resource) bool {
	cpu := c.Original.Request[compute.CPU]
	return r == compute.CPU && cpu != 0 && cpu%compute.Core == 0 && cpu == c.Original.Limit[r] && pod.QoS(asNew(pod).Sizes()) == corev1.PodQOSGuaranteed
}

// keepWholeCores yields only to a max that is under one core.
func (w *wish) keepWholeCores(rule policy.Rule) {
	most := compute.OrUnbounded(rule.Max)
	whole := compute.WholeCores(w.request)
	if whole > most && w.request <= most {
		whole -= compute.Core
	}
	if whole != 0 && whole != w.request {
		w.request, w.bind = whole, Holdf(PolicyBound, "kept at whole cores, which a node may pin in a Guaranteed pod")
	}
}

// setLimit applies the limit policy, which may also move the request.
func (w *wish) setLimit(c *workload.Container, r compute.Resource, rule policy.Rule, target Target) {
	var needed int64
	if r == compute.Memory {
		needed = target.MemoryLimit
	}
	template := cmp.Or(c.Original.Limit[r], c.Spec.Limit[r])
	wasEqual := template != 0 && template == c.Original.Request[r]
	ceiling := cmp.Or(rule.Max, leakFactor*template)
	wanted := w.request

	kind := cmp.Or(rule.Limit, snugv1.LimitAuto)
	if kind == snugv1.LimitEqualToRequest && target.AtMost[r] == 0 {
		kind = snugv1.LimitAuto // lowering a limit waits for confidence, as any shrink does
	}
	switch {
	case kind == snugv1.LimitKeep || template == 0 && kind != snugv1.LimitEqualToRequest:
		w.limit = c.Spec.Limit[r]
	case kind == snugv1.LimitEqualToRequest || wasEqual:
		w.equal, w.limit = true, max(w.request, min(needed, compute.OrUnbounded(rule.Max)))
		if r == compute.Memory && kind == snugv1.LimitAuto && rule.Max == 0 {
			w.limit = min(w.limit, max(ceiling, c.Spec.Limit[r]))
		}
		w.request = w.limit
	case kind == snugv1.LimitProportional && c.Original.Request[r] != 0:
		if w.limit = template; w.request != c.Original.Request[r] {
			w.limit = r.RoundUp(compute.Scale(w.request, float64(template)/float64(c.Original.Request[r])))
		}
		w.limit = max(w.limit, min(needed, compute.OrUnbounded(rule.Max)))
	default:
		w.limit = max(template, c.Spec.Limit[r], min(max(w.request, needed), ceiling))
	}
	w.request = min(w.request, compute.OrUnbounded(w.limit))

	if w.limit == 0 || w.request >= wanted && w.limit >= seenPeak(needed) {
		return
	}
	cause, reason := "set max to let it rise past four times the template's", PolicyBound
	if kind == snugv1.LimitKeep {
		cause = "the policy keeps the limit"
	} else if rule.Max != 0 {
		cause = "max allows no more"
	}
	if r == compute.Memory {
		reason = MemoryCapped
	}
	w.bind = Holdf(reason, "it needs more than its %s limit of %s: %s", r, r.Format(w.limit), cause)
}

// seenPeak is at least the peak behind a Target's MemoryLimit.
func seenPeak(memoryLimit int64) int64 { return compute.Scale(memoryLimit, 1/sizing.LimitHeadroom) }

// guardMemory keeps a memory limit from being lowered where that could kill the container.
func (f *Fitting) guardMemory(w *wish, c *workload.Container, target Target) {
	if w.limit == 0 {
		return
	}
	const r = compute.Memory
	own := max(c.Spec.Ceiling(r), c.Original.Limit[r])
	floor := min(r.RoundUp(max(seenPeak(target.MemoryLimit), c.Runtime.Needs)), own)
	bind := Hold{PolicyBound, "a memory limit is never lowered under a seen peak or a configured heap"}
	if present := c.Spec.Ceiling(r); f.InPlace && !c.RestartsOn[r] && w.limit < present {
		if c.Runtime.ReadsLimitOnce {
			floor, bind = max(floor, present), Hold{RuntimeNeeds, "it sized its heap at its start, so its memory limit is lowered only in a new pod"}
		} else if f.KeepMemoryLimit {
			floor, bind = max(floor, present), Hold{ResizeUnsupported, "lowering a memory limit in place needs Kubernetes 1.34"}
		}
	}
	switch {
	case w.limit >= floor:
		return
	case floor == compute.Unbounded:
		w.limit = c.Spec.Limit[r]
	case w.equal && (!f.InPlace || c.Spec.Request[r] == c.Spec.Limit[r]):
		w.request, w.limit = floor, floor
	default:
		w.limit = floor
	}
	w.bind = new(bind)
}
