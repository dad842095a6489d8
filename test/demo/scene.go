package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/test/sandbox"
)

//go:embed cluster.yaml
var manifests string

const namespace = "demo"

// actor is one of the workloads in cluster.yaml.
type actor struct {
	kind, name, container string
	pods                  int
	story                 string
	load                  sandbox.Curve
	// hasHistory is false for the one that dies before it can be sampled.
	hasHistory bool
}

func cast() []actor {
	return []actor{
		{"Deployment", "web", "web", 4, "oversized", sandbox.Daily(300, 400), true},
		{"StatefulSet", "prom-agent", "prometheus", 2, "owned by a PrometheusAgent", sandbox.Daily(400, 1500), true},
		{"CronJob", "report", "report", 1, "no pod labels", sandbox.Flat(600, 700), true},
		{"Deployment", "cache", "cache", 1, "OOM-killed at its start", sandbox.Flat(90, 300), false},
	}
}

func setScene(ctx context.Context, cluster *sandbox.Cluster) error {
	for _, a := range cast() {
		cluster.Nodes.SetLoad(namespace, a.name, a.container, a.load)
	}
	if err := cluster.Apply(ctx, namespace, manifests); err != nil {
		return err
	}
	return errors.Join(adoptStatefulSet(ctx, cluster.Client), startRun(ctx, cluster.Client))
}

// adoptStatefulSet sets the owner reference that prometheus-operator would.
func adoptStatefulSet(ctx context.Context, api client.Client) error {
	kind := schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1alpha1", Kind: "PrometheusAgent"}
	agent := &metav1.PartialObjectMetadata{}
	agent.SetGroupVersionKind(kind)
	if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "agent"}, agent); err != nil {
		return err
	}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "prom-agent"}}
	patch := client.MergeFrom(set.DeepCopy())
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(agent, kind)}
	return api.Patch(ctx, set, patch)
}

// startRun saves waiting for the CronJob's schedule.
func startRun(ctx context.Context, api client.Client) error {
	var cronJob batchv1.CronJob
	if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "report"}, &cronJob); err != nil {
		return err
	}
	owner := metav1.NewControllerRef(&cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))
	return api.Create(ctx, &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "report-first", OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       cronJob.Spec.JobTemplate.Spec,
	})
}

const historyDays = 4

// writeHistory writes the usage file that the loads would have left.
func writeHistory(path string, now time.Time) error {
	var file bytes.Buffer
	fmt.Fprintln(&file, usagefile.Header+",kind")
	for at := now.Add(-historyDays * 24 * time.Hour); at.Before(now); at = at.Add(5 * time.Minute) {
		for _, a := range cast() {
			for pod := range a.pods {
				if a.kind == "CronJob" {
					pod = int(at.Unix() / 3600)
				}
				if load := a.load(at); a.hasHistory && (a.kind != "CronJob" || at.UTC().Minute() < 15) {
					fmt.Fprintf(&file, "%d,%s,%s,%s,%[3]s-%[5]d,%g,%d,%s\n",
						at.Unix(), namespace, a.name, a.container, pod, float64(load.Millicores)/compute.Core, load.Bytes, a.kind)
				}
			}
		}
	}
	return os.WriteFile(path, file.Bytes(), 0o600)
}
