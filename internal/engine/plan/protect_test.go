package plan_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestEvictionRequirementsDoNotBindAResize(t *testing.T) {
	f := newFleet(snugv1.ModeInPlaceOrRecreate, 2, size(200, 0, 100, 0))
	f.Policy.Only = []policy.Direction{{Resources: []compute.Resource{compute.CPU}, Up: true}}
	f.recommend(200, 690, "")
	f.run(5)
	f.expect(t, "", "0 Resize 2 to 200m")

	// Nor does a resize that is stuck get round them.
	f.stall, f.log = workload.ResizeDeferred, nil
	f.recommend(200, 2000, "")
	f.run(60)
	f.expect(t, plan.ResizeDeferred, "5 Resize 2 to 200m")
}

func TestAMarkThatRunsOutProtectsUntilThen(t *testing.T) {
	f := newFleet(snugv1.ModeRecreate, 2, oversized())
	f.recommend(2000, 200, "")
	for _, pod := range f.Pods {
		pod.DoNotDisrupt = workload.Mark{Annotation: "mark", Until: f.Now.Add(30 * time.Minute)}
	}
	f.run(60)
	f.expect(t, "", "30 Evict 1 to 2000m", "31 Evict 1 to 2000m")
}

func TestNoEvictionUntilTheWebhookCanKnowOfAResume(t *testing.T) {
	f := newFleet(snugv1.ModeRecreate, 2, oversized())
	f.recommend(2000, 200, "")
	f.run(1)
	f.Halt = plan.Holdf(plan.Paused, "paused")
	f.run(9)
	f.Halt = nil
	f.run(5)
	f.expect(t, "", "11 Evict 1 to 2000m", "12 Evict 1 to 2000m")
}

func TestNoEvictionWhereTheReplacementWouldBeRefused(t *testing.T) {
	list := func(name corev1.ResourceName, quantity string) corev1.ResourceList {
		return corev1.ResourceList{name: resource.MustParse(quantity)}
	}
	quota := func(name corev1.ResourceName, hard, used string) plan.Namespace {
		return plan.Namespace{Quotas: []corev1.ResourceQuota{{Spec: corev1.ResourceQuotaSpec{Hard: list(name, hard)}, Status: corev1.ResourceQuotaStatus{Used: list(name, used)}}}}
	}
	defaultLimit := func(name corev1.ResourceName, limit string) plan.Namespace {
		item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Default: list(name, limit)}
		return plan.Namespace{LimitRanges: []corev1.LimitRange{{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}}}
	}
	// Each pod would go from 800m to 200m.
	for name, tc := range map[string]struct {
		rules plan.Namespace
		why   string
	}{
		"far over a quota":         {quota("requests.cpu", "900m", "1600m"), "over its ResourceQuota for cpu"},
		"a little over a quota":    {quota("requests.cpu", "1", "1600m"), ""},
		"too many pods":            {quota("pods", "1", "2"), "over its ResourceQuota for pods"},
		"as many as allowed":       {quota("pods", "2", "2"), ""},
		"a quota on limits":        {quota("limits.cpu", "10", "0"), "to set a cpu request or limit"},
		"a harmless default":       {defaultLimit("cpu", "1"), ""},
		"a default under the peak": {defaultLimit("memory", "20Mi"), "under a seen peak"},
	} {
		f := newFleet(snugv1.ModeRecreate, 2, oversized())
		f.run(1)
		f.Constraints = tc.rules.Constraints(f.Pods[0], compute.Amounts{})
		f.run(1)
		if held := f.holds.Has(plan.NotReplaceable); held != (tc.why != "") || held != (len(f.log) == 0) || held && !strings.Contains(f.holds[0].Message, tc.why) {
			t.Errorf("%s: %v, holds %+v", name, f.log, f.holds)
		}
	}
}
