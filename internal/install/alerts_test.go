package install

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/test/promtest"
)

func TestEachAlertAnswersItsOwnTrouble(t *testing.T) {
	parts, err := everyPart("snug-system")
	must(t, err)
	var rules struct {
		Spec struct {
			Groups []struct {
				Rules []struct{ Alert, Expr string }
			}
		}
	}
	encoded, err := byName(parts)["PrometheusRule/snug"].MarshalJSON()
	must(t, errors.Join(err, json.Unmarshal(encoded, &rules)))

	// Each case has an hour of its own.
	cases := []struct {
		silence   time.Duration
		metricsUp float64
		hold      plan.Reason
		stopped   float64
		want      []string
	}{
		{time.Minute, 1, plan.Settling, 0, nil},
		{time.Hour, 1, plan.Settling, 0, []string{"SnugNotRunning"}},
		{time.Minute, 0, plan.MetricsUnavailable, 0, []string{"SnugMetricsAPIDown"}},
		{time.Minute, 1, plan.WebhookDown, 0, []string{"SnugWorkloadsStuck"}},
		{time.Minute, 1, plan.TooManyRollbacks, 1, []string{"SnugPolicyNeedsAttention"}},
	}
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var data promtest.Data
	for i, c := range cases {
		from := start.Add(time.Duration(i) * time.Hour)
		to := from.Add(time.Hour)
		data.Add("snug_last_cycle_timestamp_seconds", nil, from, to, func(at time.Time) float64 { return float64(at.Add(-c.silence).Unix()) })
		data.Add("snug_metrics_api_up", nil, from, to, promtest.Always(c.metricsUp))
		data.Add("snug_policies", promtest.Labels{"state": "in_force"}, from, to, promtest.Always(1))
		data.Add("snug_policies", promtest.Labels{"state": "stopped"}, from, to, promtest.Always(c.stopped))
		data.Add("snug_holds", promtest.Labels{"reason": string(c.hold)}, from, to, promtest.Always(2))
	}
	server, err := api.NewClient(api.Config{Address: promtest.Start(t, &data)})
	must(t, err)
	for i, c := range cases {
		var firing []string
		for _, rule := range rules.Spec.Groups[0].Rules {
			result, _, err := prometheusv1.NewAPI(server).Query(t.Context(), rule.Expr, start.Add(time.Duration(i)*time.Hour+30*time.Minute))
			must(t, err)
			if vector, _ := result.(model.Vector); len(vector) > 0 {
				firing = append(firing, rule.Alert)
			}
		}
		if !slices.Equal(firing, c.want) {
			t.Errorf("%+v fires %v", c, firing)
		}
	}
}
