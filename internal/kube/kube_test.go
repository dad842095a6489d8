package kube_test

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/install"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/pause"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/test/sandbox"
)

const shop = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m, memory: 256Mi}}}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {app: none}}, spec: {containers: [{name: app, image: app}]}}
---
{apiVersion: snug.dev/v1, kind: Autoscaler, metadata: {name: web}, spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 2}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: least}, spec: {limits: [{type: Container, min: {cpu: 20m}}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: snug-pause}, data: {all: frozen}}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cluster has the state in the namespace shop too.
type cluster struct {
	view *kube.View
	api  *kube.Client
}

func TestOnARealControlPlane(t *testing.T) {
	ctx := t.Context()
	sand, err := sandbox.Start(ctx, t.TempDir())
	must(t, err)
	defer func() { must(t, sand.Stop()) }()
	crds, err := install.CRDs()
	must(t, errors.Join(err, install.Apply(ctx, sand.Client, crds, io.Discard)))
	must(t, sand.Apply(ctx, "shop", shop))
	var c cluster
	c.view, err = kube.Watch(ctx, sand.Config, kube.Options{Namespace: "shop", StateNamespace: "shop", Clock: clock.RealClock{}, Log: logr.Discard()})
	must(t, err)
	c.api, err = kube.NewClient(sand.Config)
	must(t, err)

	t.Run("workloads", c.workloadsAreFoundByOwner)
	t.Run("snapshot", c.aSnapshotHasAllThatBearsOnAWorkload)
	t.Run("store", c.aRecordIsWrittenOnlyOverTheVersionThatWasRead)
	t.Run("moves", c.aMoveReachesOnlyThePodThatItWasPlannedFor)
}

// web waits until the Deployment's pods are as wanted.
func (c cluster) web(t *testing.T, want func(*workload.Pod) bool) (web *kube.Workload) {
	t.Helper()
	must(t, sandbox.Await(t.Context(), func() (bool, error) {
		workloads, _ := c.view.Workloads("shop")
		web = workloads[len(workloads)-1]
		return len(web.Pods) == 2 && want(web.Pods[0]) && web.Pods[1].Ready, nil
	}))
	return web
}

func isReady(pod *workload.Pod) bool { return pod.Ready }

func (c cluster) workloadsAreFoundByOwner(t *testing.T) {
	c.web(t, isReady)
	workloads, skipped := c.view.Workloads("shop")
	var got string
	for _, w := range workloads {
		got += fmt.Sprintf("%s periodic=%t pods=%d %v; ", w.Ref, w.Periodic, len(w.Pods), w.BareBindings())
	}
	if want := "CronJob/report periodic=true pods=0 []; Deployment/web periodic=false pods=2 [Autoscaler/web]; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if len(skipped) != 1 || skipped[0] != (kube.Skipped{Namespace: "shop", Pod: "bare", Why: workload.SkipBare}) {
		t.Errorf("skipped %v", skipped)
	}
}

func (c cluster) aSnapshotHasAllThatBearsOnAWorkload(t *testing.T) {
	web := c.web(t, isReady)
	s := c.view.Snapshot(web)
	constraints := s.Constraints(web.Pods[0])
	if s.HPA == nil || s.HPA.MaxReplicas != 2 || s.Cluster.Pauses[pause.All] != pause.Frozen || web.ObjectOf(s.Bindings[0]).Autoscaler() == nil ||
		constraints.Container.Min[compute.CPU] != 20 || constraints.Node[compute.CPU] != 64*compute.Core {
		t.Errorf("got %+v, with %+v", s, constraints)
	}
}

func (c cluster) aRecordIsWrittenOnlyOverTheVersionThatWasRead(t *testing.T) {
	ctx, store, r := t.Context(), kube.NewStore(c.view, c.api), record.New(c.web(t, isReady).Key())
	first, err := store.Save(ctx, r, "")
	must(t, err)
	r.History("app").Add(usage.Round{Time: time.Unix(1e9, 0), Span: time.Minute, Samples: []usage.Sample{{Cores: 1, Bytes: 1}}})
	second, err := store.Save(ctx, r, first)
	must(t, err)
	_, updateErr := store.Save(ctx, r, first)
	_, createErr := store.Save(ctx, r, "")
	if deleteErr := store.Delete(ctx, r.Key, first); !apierrors.IsConflict(updateErr) || !apierrors.IsAlreadyExists(createErr) || !apierrors.IsConflict(deleteErr) {
		t.Errorf("writes from an old version gave %v, %v and %v", updateErr, createErr, deleteErr)
	}
	if stored, err := store.Get(ctx, r.Key); err != nil || stored.ResourceVersion != second || *stored.Record.History("app") != *r.History("app") {
		t.Errorf("got %+v, %v", stored, err)
	}

	must(t, store.Delete(ctx, r.Key, second))
	if stored, err := store.Get(ctx, r.Key); stored != nil || err != nil {
		t.Errorf("after a deletion: %+v, %v", stored, err)
	}
	_, err = store.Save(ctx, r, second)
	must(t, err)
}

func (c cluster) aMoveReachesOnlyThePodThatItWasPlannedFor(t *testing.T) {
	if !c.view.Facts().Server.Resize {
		t.Skip("needs Kubernetes 1.33")
	}
	ctx, pod := t.Context(), c.web(t, isReady).Pods[0]
	namesake := pod.Clone()
	namesake.UID = "of-an-earlier-pod"
	sizes := []compute.Size{{Request: compute.Amounts{250, 256 * compute.MiB}}}
	if _, err := c.api.Resize(ctx, "shop", plan.Move{Pod: namesake, Sizes: sizes}); err == nil || c.api.Evict(ctx, "shop", namesake, false) == nil {
		t.Error("a move for an earlier pod of the name went through")
	}
	must(t, c.api.Evict(ctx, "shop", pod, true))
	_, err := c.api.Resize(ctx, "shop", plan.Move{Pod: pod, Sizes: sizes})
	must(t, err)
	c.web(t, func(now *workload.Pod) bool {
		return now.UID == pod.UID && now.Live() && now.Containers[0].Actual == sizes[0]
	})
}
