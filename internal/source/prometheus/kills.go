package prometheus

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/snug-k8s/snug/internal/usage"
)

const (
	// A container that was restarted shows its kill in the first, and one that stays down in the second.
	lastReasonMetric = "kube_pod_container_status_last_terminated_reason"
	reasonMetric     = "kube_pod_container_status_terminated_reason"
	oomKilled        = `reason="OOMKilled"`

	// killSteps stays under the 11,000 points that Prometheus allows a series.
	killSteps = int64(15 * 24 * time.Hour / step)
)

// readKills first asks who was ever killed, so that only their limits and restarts are read step by step.
func (r *reading) readKills(ctx context.Context, owners *owners, result *Result) error {
	marked := func(in selector, metric string, over time.Duration) string {
		return "(" + r.once(byContainer, "max_over_time", in.of(metric, oomKilled), over) + " > 0)"
	}
	namespaces, containers := sets.New[string](), sets.New[string]()
	who := &query{instant: true, text: func(in selector, over time.Duration) string {
		return marked(in, lastReasonMetric, over) + " or " + marked(in, reasonMetric, over)
	}}
	err := r.run(ctx, who, r.whole, func(s *series) {
		namespaces.Insert(s.Labels["namespace"])
		containers.Insert(s.Labels["container"])
	})
	if err != nil || len(containers) == 0 {
		return err
	}

	named := oneOf("container", sets.List(containers))
	when := &query{text: func(in selector, _ time.Duration) string {
		// The mark stays for the life of the pod, so a kill is when it appears, or a restart while it is there.
		appears := func(metric string) string {
			return fmt.Sprintf("(%s unless on (%s) max_over_time(%s[1h] offset %s) > 0)", marked(in, metric, step), byContainer, in.of(metric, oomKilled), seconds(step))
		}
		restarts := r.once(byContainer, "changes", in.of("kube_pod_container_status_restarts_total", named), step+cpuLookback/2)
		kills := fmt.Sprintf("(%s or %s or (%s and %s > 0))", appears(lastReasonMetric), appears(reasonMetric), marked(in, lastReasonMetric, step), restarts)
		// A limit that was raised in answer to the kill is not the one that fell short.
		limits := r.once(byContainer, "min_over_time", in.of("kube_pod_container_resource_limits", `resource="memory"`, named), step+cpuLookback)
		return fmt.Sprintf("(%s and %s) or 0 * %[2]s", limits, kills)
	}}
	for _, p := range (part{r.whole.first, r.whole.steps, sets.List(namespaces)}).cut(killSteps) {
		err := r.run(ctx, when, p, func(s *series) {
			killed := instanceOf(s)
			owner, found := owners.of(killed.pod)
			for _, at := range s.Points {
				if found && at.value >= 0 && at.value <= usage.MaxBytes {
					result.history(owner, killed.container).AddKill(usage.Kill{Time: endOf(stepAt(at.seconds)), Limit: int64(at.value)})
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
