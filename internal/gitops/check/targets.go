package check

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// targetGroup is for HPAs and Autoscalers, which go by the API group. VPA and KEDA forgive a wrong one.
func (c *checker) targetGroup(a *autoscaler) {
	if !a.isHPA() && !a.isSnugs() {
		return
	}
	apiVersion := untyped.Text(a.spec, strings.TrimPrefix(a.targetField, "spec."), "apiVersion")
	group := workload.RefTo("", apiVersion, "", "").Group
	if group == a.named.Group {
		return
	}
	f := Finding{
		Rule:    TargetNotFound,
		Message: fmt.Sprintf("the target's apiVersion is %q, whose group has no %s, so nothing is scaled", apiVersion, a.named.Kind),
		Fix:     fmt.Sprintf("set %s.apiVersion to %s", a.targetField, schema.GroupVersion{Group: a.named.Group, Version: "v1"}),
	}
	if group == "extensions" {
		f.Rule = RemovedAPI
	}
	c.report(a.item, a.targetField+".apiVersion", f)
}

func (c *checker) targetExists(a *autoscaler) {
	f := Finding{Rule: TargetNotFound, Fix: "correct the apiVersion, kind and name in " + a.targetField}
	switch {
	case a.named.Kind == "" || a.named.Name == "":
		f.Message = a.targetField + " lacks a kind or a name, so this does nothing"
	case a.target != nil || a.targetOwner.Name != "" || c.Live && !c.Listed(a.named.GroupKind()):
		return
	case c.Live:
		f.Message = fmt.Sprintf("the namespace has no %s, so this does nothing", a.named)
	default:
		// Files are seldom all that a cluster has. Their silence counts only where they hold something much like the target.
		f.Severity, f.Message = Info, fmt.Sprintf("%s is not in these files, so it wasn't checked", a.named)
		f.Fix = "give its manifest to -f too, or check the cluster"
		if like := c.lookalike(a.named); like != nil {
			f.Severity, f.Message = Warning, fmt.Sprintf("%s is not in these files, though %s is, so this may do nothing", a.named, like)
			if like.ref.Namespace != a.named.Namespace && like.ref.Name == a.named.Name {
				f.Message += "; an autoscaler must be in its target's namespace"
			}
			f.Fix = fmt.Sprintf("correct the apiVersion, kind and name in %s, or give the target's manifest to -f too", a.targetField)
		}
	}
	c.report(a.item, a.targetField+".name", f)
}

// lookalike is a workload of the same name, or else one of the same kind in the same namespace.
func (c *checker) lookalike(ref workload.Ref) *item {
	kind := strings.ToLower(ref.Kind)
	namesake := earliest(c.workloadsByName.in("", ref.Name), c.byName.in("", kindAndName{kind, ref.Name}))
	return cmp.Or(namesake, c.byKind.in(ref.Namespace, kind))
}

func (c *checker) selectorOverlap(a *autoscaler) {
	holder := c.templateOf(a)
	if holder == nil || a.hpa == nil && !c.upstreams(a) {
		return
	}
	selector := a.target.selector()
	if selector == nil {
		return
	}
	for _, other := range c.podMakers.matching(a.target.Namespace, selector) {
		related := other.ref == a.named || other.ref == holder.ref || other.ref == a.targetOwner || other.owner == a.named
		if !related {
			c.report(a.target, "spec.selector", Finding{
				Rule:    SelectorOverlap,
				Message: fmt.Sprintf("its selector also matches the pods of %s, so their usage misleads %s", other, a.ref),
				Fix:     fmt.Sprintf("change the pod labels of %s, or create this again with a narrower selector", other.ref),
			})
		}
	}
}

// otherAutoscalers reports each pair once, at the later of the two.
func (c *checker) otherAutoscalers(a *autoscaler) {
	for _, other := range c.onSamePods(a) {
		f := Finding{Rule: MultipleAutoscalers, Fix: "keep one of them"}
		switch {
		case other.ref.Compare(a.ref) > 0:
			continue
		case a.hpa != nil && other.hpa != nil:
			f.Message = fmt.Sprintf("%s scales the pods of %s too, and two HPAs on the same pods both stop", other.item, a.named)
			f.Fix = "keep one of them, with the metrics of both"
			if a.isSnugs() || other.isSnugs() {
				f.Message = fmt.Sprintf("%s scales the pods of %s too, so one of them has no effect", other.item, a.named)
			}
		case a.sizes() && other.sizes():
			f.Severity, f.Message = Warning, fmt.Sprintf("%s sizes the pods of %s too, so one of them has no effect", other.item, a.named)
		default:
			continue
		}
		c.report(a.item, a.targetField, f)
	}
}
