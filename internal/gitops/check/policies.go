package check

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/untyped"
)

// sizingPolicy is a SizingPolicy or a ClusterSizingPolicy.
type sizingPolicy struct {
	*policy.SizingPolicy
	item *item
	// selects holds the workloads that it is known to select. maySelect is true if there may be more among the objects.
	selects   map[*item]bool
	maySelect bool
}

// policyOf is nil for any other object. It sets the err of one that can't be read.
func policyOf(it *item) *policy.SizingPolicy {
	var object snugv1.PolicyObject
	switch meta := (metav1.ObjectMeta{Namespace: it.Namespace, Name: it.ref.Name}); {
	case it.is(snugv1.Group, "SizingPolicy"):
		typed := &snugv1.SizingPolicy{ObjectMeta: meta}
		object, it.err = typed, decode(it.spec, &typed.Spec)
	case it.is(snugv1.Group, "ClusterSizingPolicy"):
		typed := &snugv1.ClusterSizingPolicy{ObjectMeta: meta}
		object, it.err, it.ref.Namespace = typed, decode(it.spec, &typed.Spec), ""
	default:
		return nil
	}
	p := policy.OfPolicy(object)
	if it.err != nil {
		p.Unreadable(fmt.Sprintf("%s can't be read: %v", it, it.err))
	}
	return p
}

// Policies picks out the sizing policies. One that two files define differently counts as unreadable.
func Policies(objects []manifest.Object) (all []*policy.SizingPolicy) {
	first := map[string]*item{}
	for _, o := range objects {
		if o.GroupVersionKind().Group != snugv1.Group {
			continue
		}
		it := itemOf(o, false)
		p := policyOf(it)
		if p == nil {
			continue
		}
		switch namesake := first[p.FullName()]; {
		case namesake == nil:
			first[p.FullName()] = it
		case reflect.DeepEqual(namesake.spec, it.spec):
			continue
		default:
			p.Unreadable(fmt.Sprintf("%s differs from %s, so give -f only one environment's files", it, namesake))
		}
		all = append(all, p)
	}
	return all
}

// sizingPolicies judges each policy alone, and then beside those that could share a workload with it.
func (c *checker) sizingPolicies() {
	byNamespace := map[string][]*sizingPolicy{}
	for _, p := range c.policies {
		byNamespace[p.Namespace] = append(byNamespace[p.Namespace], p)
	}
	inReach := func(namespace string) []*sizingPolicy {
		if namespace == "" {
			return c.policies
		}
		return slices.Concat(byNamespace[""], byNamespace[namespace])
	}
	workloads := c.selectWorkloads(inReach)
	for _, p := range c.policies {
		if p.Invalid != "" {
			c.invalidPolicy(p)
			continue
		}
		c.selectsNothing(p, workloads)
		for _, other := range inReach(p.Namespace) {
			if other.item.position < p.item.position && other.Invalid == "" && other.FullName() != p.FullName() && p.MayOverlap(other.SizingPolicy) {
				c.contradiction(p, other, workloads)
			}
		}
	}
}

// selectWorkloads returns how many there are.
func (c *checker) selectWorkloads(inReach func(namespace string) []*sizingPolicy) (workloads int) {
	if len(c.policies) == 0 {
		return 0
	}
	namespaces := map[string]metav1.Object{}
	for _, it := range c.items {
		if it.is("", "Namespace") {
			namespaces[it.ref.Name] = it
		}
	}
	for _, it := range c.items {
		if it.pods == nil || it.is("", "Pod") || it.ref.GoBetween() && it.owner.Name != "" {
			continue
		}
		workloads++
		subject := policy.Subject{Ref: it.ref, Labels: policy.LabelsOf(it), NamespaceLabels: policy.LabelsOf(namespaces[it.ref.Namespace])}
		for _, p := range inReach(it.ref.Namespace) {
			if selects, doubt := p.Selects(&subject); selects && doubt == "" {
				p.selects[it] = true
			} else if selects {
				p.maySelect = true
			}
		}
	}
	return workloads
}

func (c *checker) invalidPolicy(p *sizingPolicy) {
	if p.item.err != nil {
		return
	}
	for fault := range strings.SplitSeq(p.Invalid, "; ") {
		f := Finding{Rule: InvalidField, Message: fault + ", so the policy is refused or holds its workloads", Fix: "correct the value"}
		if strings.Contains(fault, " max ") {
			f.Rule = InvalidBounds
		}
		c.report(p.item, "spec", f)
	}
}

func (c *checker) selectsNothing(p *sizingPolicy, workloads int) {
	// The operator also sees kinds of workloads that a check doesn't list.
	counted := untyped.At[int64](p.item.content, "status", "workloads", "selected") > 0
	if len(p.selects) > 0 || p.maySelect || counted || !c.Live && workloads == 0 || c.OneNamespace && p.Namespace == "" {
		return
	}
	where := "these files"
	if c.Live {
		where = "the cluster"
	}
	c.report(p.item, "spec", Finding{
		Rule:    PolicySelectsNothing,
		Message: "it selects no workload in " + where + ", so it sizes and guards nothing there",
		Fix:     "correct namespaceSelector, selector or kinds: the selector goes by a workload's own labels, not its pods'",
	})
}

func (c *checker) contradiction(p, other *sizingPolicy, workloads int) {
	var shared *item
	for it := range p.selects {
		if other.selects[it] && (shared == nil || it.position < shared.position) {
			shared = it
		}
	}
	report := func(field string, severity Severity, consequence, fix string) {
		subject := "a workload that both select"
		switch {
		case shared != nil:
			subject = shared.ref.String()
		case workloads > 0, filepath.Dir(p.item.File) != filepath.Dir(other.item.File):
			severity = Info // none is in sight, or the folders are for different clusters
		default:
			severity = Warning
		}
		c.report(p.item, field, Finding{Rule: PoliciesConflict, Severity: severity, Message: subject + " " + consequence, Fix: fix})
	}
	both := policy.Selection{Policies: []*policy.SizingPolicy{other.SizingPolicy, p.SizingPolicy}}.Guardrails()
	for _, name := range both.Containers() {
		if conflict := both.Conflict(name); conflict != "" {
			report("spec.guardrails.containers", Error, "is held, since "+conflict, "lower the min, raise the max, or narrow a selector")
		}
	}
	if !both.WindowsMeet() {
		report("spec.guardrails.windows", Error, "never shrinks, since these windows have no time in common with those of "+other.String(), "make the windows overlap, or narrow a selector")
	}
	if p.Sizes && other.Sizes && p.Origin == other.Origin && p.Priority == other.Priority && !reflect.DeepEqual(p.Policy, other.Policy) {
		report("spec.vertical", Warning, "is sized by whichever was applied first, since "+other.String()+" has the same priority and another vertical", "give the one that should win a higher priority")
	}
}
