package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// scale is what is known of a kind's /scale.
type scale struct {
	known bool
	// field holds the replicas, and is empty without /scale.
	field string
	// custom is set where a CRD told, and selectorField is then empty if /scale has no selector.
	custom        bool
	selectorField string
}

func (v *inventory) scaleOf(kind schema.GroupKind) scale {
	if d := v.definitions[kind]; d != nil {
		return d.scale()
	}
	switch kind.String() {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController", "DeploymentConfig.apps.openshift.io",
		"Rollout.argoproj.io", "OpenTelemetryCollector.opentelemetry.io", "Alertmanager.monitoring.coreos.com":
		return scale{known: true, field: "spec.replicas"}
	case "Prometheus.monitoring.coreos.com", "PrometheusAgent.monitoring.coreos.com":
		return scale{known: true, field: "spec.shards"}
	case "DaemonSet.apps", "Job.batch", "CronJob.batch", "Pod", "Service":
		return scale{known: true}
	}
	return scale{}
}

func (c *checker) targetScales(a *autoscaler) {
	s := c.scaleOf(a.named.GroupKind())
	// Upstream reads the selector of Kubernetes' own workloads, and snug needs none.
	if a.hpa == nil && (!c.upstreams(a) || a.named.BuiltIn()) || !s.known || a.isSnugs() && c.scaleOf(a.targetOwner.GroupKind()).field != "" {
		return
	}
	f := Finding{Rule: TargetNotScalable, Fix: "aim at a Deployment, a StatefulSet or another kind with /scale, or remove this"}
	switch {
	case s.field == "":
		f.Message = fmt.Sprintf("a %s has no /scale, so this does nothing", a.named.Kind)
	case s.custom && s.selectorField == "":
		f.Message = fmt.Sprintf("the /scale of a %s has no selector, so no pods are found and this does nothing", a.named.Kind)
		f.Fix = "set labelSelectorPath in the CRD, to a field that its operator fills in"
	case a.hpa != nil && a.target != nil && a.target.isCollector() && slices.Contains([]string{"daemonset", "sidecar"}, untyped.Text(a.target.spec, "mode")):
		f.Message = fmt.Sprintf("a collector in mode %s has no replicas, so this does nothing", untyped.Text(a.target.spec, "mode"))
		f.Fix = "use mode deployment or statefulset, or remove the autoscaler"
	case !c.Live || !s.custom || a.target == nil:
		// Defaults and operators fill in what the cases below look for.
		return
	case !untyped.Has(a.target.content, strings.Split(s.field, ".")...):
		f.Message = fmt.Sprintf("%s has no %s, so its /scale fails and this does nothing", a.named, s.field)
		f.Fix = fmt.Sprintf("set %s once, with kubectl patch", s.field)
	case untyped.Text(a.target.content, strings.Split(s.selectorField, ".")...) == "":
		f.Message = fmt.Sprintf("%s has nothing in %s, so no pods are found and this does nothing", a.named, s.selectorField)
		f.Fix = "see that its operator runs, and is of a version that fills that field in"
	default:
		return
	}
	c.report(a.item, a.targetField+".kind", f)
}

func (c *checker) targetOwner(a *autoscaler) {
	owner := a.targetOwner
	if !owner.BuiltIn() && c.scaleOf(owner.GroupKind()).field == "" {
		return
	}
	f := Finding{Rule: TargetHasScalableOwner}
	switch {
	case c.upstreams(a):
		f.Message = fmt.Sprintf("%s belongs to %s, and upstream's VPA accepts only the topmost scalable owner, so this does nothing", a.named, owner)
		f.Fix = fmt.Sprintf("aim at %s, or let snug serve this VPA", owner)
	case a.hpa != nil && !a.isSnugs():
		f.Message = fmt.Sprintf("%s belongs to %s, whose controller puts the replicas back after each change", a.named, owner)
		f.Fix = fmt.Sprintf("aim at %s", owner)
		if field := c.scaleOf(owner.GroupKind()).field; field != "" && field != "spec.replicas" {
			f.Fix += ", where scaling changes " + field
		}
	default:
		return
	}
	c.report(a.item, a.targetField, f)
}
