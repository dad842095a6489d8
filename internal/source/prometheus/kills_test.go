package prometheus_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/test/promtest"
)

// fact is a series of kube-state-metrics that has one value between two hours.
type fact struct {
	metric          string
	labels          promtest.Labels
	from, to, value float64
}

func lastEnded(reason string, from, to float64) fact {
	return fact{"kube_pod_container_status_last_terminated_reason", promtest.Labels{"reason": reason}, from, to, 1}
}

func killedLast(from, to float64) fact { return lastEnded("OOMKilled", from, to) }

func liesKilled(from, to float64) fact {
	return fact{"kube_pod_container_status_terminated_reason", promtest.Labels{"reason": "OOMKilled"}, from, to, 1}
}

func restarts(count, from, to float64) fact {
	return fact{"kube_pod_container_status_restarts_total", nil, from, to, count}
}

func limit(mebibytes, from, to float64) fact {
	return fact{"kube_pod_container_resource_limits", promtest.Labels{"resource": "memory"}, from, to, mebibytes * mib}
}

func created(hour, from, to float64) fact {
	return fact{"kube_pod_created", promtest.Labels{"container": ""}, from, to, float64(at(hour).Unix())}
}

func (f fact) moved() fact {
	f.labels = promtest.Labels{"instance": "another"}
	return f
}

func TestKills(t *testing.T) {
	cases := map[string]struct {
		facts []fact
		want  usage.Kill
	}{
		"first":  {[]fact{killedLast(2, 5), limit(128, -2, 2), limit(256, 2, 5)}, usage.Kill{Time: at(2), Limit: 128 * mib}},
		"again":  {[]fact{killedLast(-2, 5), restarts(1, -2, 3), restarts(2, 3, 5), limit(128, -2, 2), limit(256, 2, 5)}, usage.Kill{Time: at(3), Limit: 256 * mib}},
		"job":    {[]fact{liesKilled(1, 5)}, usage.Kill{Time: at(1)}},
		"infant": {[]fact{created(1, 1, 5), killedLast(1, 5), restarts(1, 1, 5)}, usage.Kill{Time: at(1)}},
		"restarted-after-a-raise": {
			[]fact{restarts(0, -2, 2.15), restarts(1, 2.15, 5), killedLast(2, 5), limit(128, -2, 2.02), limit(256, 2.02, 5)},
			usage.Kill{Time: at(2), Limit: 128 * mib},
		},
		"dated": {
			[]fact{restarts(0, -2, 1), restarts(1, 3, 5), killedLast(3, 5), {"kube_pod_container_status_last_terminated_timestamp", nil, 3, 5, float64(at(1.5).Unix())}},
			usage.Kill{Time: at(1.5)},
		},

		"old":                {facts: []fact{killedLast(-2, 5), restarts(1, -2, 5)}},
		"exporter-moved":     {facts: []fact{killedLast(-2, 5), restarts(1, -2, 2), restarts(1, 2, 5).moved()}},
		"scrapes-paused":     {facts: []fact{killedLast(-2, 1), killedLast(3, 5), restarts(1, -2, 1), restarts(1, 3, 5)}},
		"retention-begins":   {facts: []fact{killedLast(2, 5), restarts(4, 2, 5)}},
		"job-long-dead":      {facts: []fact{created(-100, 2, 5), liesKilled(2, 5)}},
		"crashed-otherwise":  {facts: []fact{killedLast(-2, 2.03), lastEnded("Error", 2.03, 5), restarts(1, -2, 2.03), restarts(2, 2.03, 5)}},
		"replaced-by-a-twin": {facts: []fact{killedLast(-2, 2.03), restarts(3, -2, 2.03), restarts(0, 2.03, 5)}},
	}
	d := &promtest.Data{}
	for pod, c := range cases {
		run(d, "kills", pod, -2, 5, flat(0.1, 100*mib), "StatefulSet/"+pod)
		// A server takes each series in order of time.
		for _, f := range slices.SortedStableFunc(slices.Values(c.facts), func(a, b fact) int { return cmp.Compare(a.from, b.from) }) {
			labels := promtest.Labels{"namespace": "kills", "pod": pod, "container": "app"}
			maps.Copy(labels, f.labels)
			d.Add(f.metric, labels, at(f.from), at(f.to), promtest.Always(f.value))
		}
	}
	onEachStore(t, d, func(t *testing.T, options prometheus.Options) {
		result := mustRead(t, options, prometheus.Request{})
		for pod, c := range cases {
			got, _ := result.Histories[ref("apps", "StatefulSet", "kills", pod)]["app"].Kill()
			if got.Limit != c.want.Limit || got.Time.Sub(c.want.Time).Abs() > 4*time.Minute {
				t.Errorf("%s: got %+v, want %+v", pod, got, c.want)
			}
		}
	})
}
