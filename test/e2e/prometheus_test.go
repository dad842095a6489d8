package e2e

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/test/promtest"
)

func TestHistoryFromPrometheus(t *testing.T) {
	w := newWorld(t)
	s := w.space(t, "shop")
	s.web(2)
	s.deployment("new", 1, app(oversized))
	s.patch(&appsv1.Deployment{}, "web", `{"metadata": {"labels": {"team": "shop"}}}`)

	// Most of the history is from a pod that is long gone.
	now, data := time.Now().Truncate(time.Minute), &promtest.Data{}
	record := func(pod, replicaSet string, from, to time.Time) {
		data.Owner(s.name, "Pod/"+pod, "ReplicaSet/"+replicaSet, from, to)
		data.Owner(s.name, "ReplicaSet/"+replicaSet, "Deployment/web", from, to)
		data.Run(promtest.Container{
			Key: usagefile.Key{Namespace: s.name, Workload: "web", Kind: "Deployment", Container: "app"}, Pod: pod, From: from, To: to,
			Use: func(time.Time) (cores, bytes float64) { return 0.2, 200 * mi },
		})
	}
	record("web-old-1", "web-old", now.Add(-30*time.Hour), now.Add(-time.Hour))
	record(s.pods("web")[0].Name, "web-new", now.Add(-time.Hour), now)
	url := "--prometheus-url=" + promtest.Start(t, data)
	scan := func(flags ...string) (scan report.Scan) {
		must(t, json.Unmarshal([]byte(w.snug(t, append([]string{"scan", "-o", "json"}, flags...)...)), &scan))
		return scan
	}

	all := scan(url, "--history-duration=48")
	if len(all.Containers) != 1 || len(all.Skipped) != 1 || all.Skipped[0].Name != "new" {
		t.Fatalf("the scan gave %+v", all)
	}
	web := all.Containers[0]
	must(t, errors.Join(
		suits(compute.Amounts{int64(math.Round(web.CPU.RequestCores * compute.Core)), web.Memory.RequestBytes}, 200, 200),
		expect(web.Confidence == "high" && web.CPU.CurrentRequestCores == 0.8 && web.Pods == 2 && web.MonthlyChange < 0, "web is %+v", web)))
	if selected := scan(url, "--selector=team=shop", "-n", s.name); len(selected.Containers) != 1 || len(selected.Skipped) != 0 {
		t.Errorf("with a selector: %+v", selected)
	}
	if output, err := w.try(t, "scan"); err == nil || !strings.Contains(output, "--prometheus-url") {
		t.Errorf("with no source: %v: %s", err, output)
	}

	s.sizeWeb("")
	w.run(url, "--min-history=24h")
	eventually(t, func() error {
		workloads := s.status("web").Workloads
		return expect(len(workloads) > 0 && workloads[0].Containers[0].Confidence == "High", "the history was not filled in")
	})
	kubeconfig, err := clientcmd.LoadFromFile(w.Kubeconfig)
	must(t, err)
	kubeconfig.Contexts["second"] = kubeconfig.Contexts[kubeconfig.CurrentContext]
	must(t, clientcmd.WriteToFile(*kubeconfig, w.Kubeconfig))
	if both := scan("--all-clusters", "--selector=team"); len(both.Containers) != 2 || both.Containers[1].Cluster != "second" {
		t.Errorf("over two contexts: %+v", both)
	}
}
