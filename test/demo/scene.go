package main

import (
	"context"
	_ "embed"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	// hot is the load of the first pod, where it differs.
	load, hot sandbox.Curve
	// unsampled is true for the one that dies too soon to be in the usage file.
	unsampled bool
}

func cast() []actor {
	return []actor{
		{kind: "Deployment", name: "web", container: "web", pods: 4, story: "oversized", load: sandbox.Daily(300, 400)},
		{kind: "StatefulSet", name: "queue", container: "queue", pods: 12, story: "one hot pod", load: sandbox.Flat(200, 300), hot: sandbox.Flat(2000, 450)},
		{kind: "StatefulSet", name: "prom-agent", container: "prometheus", pods: 2, story: "owned by a PrometheusAgent", load: sandbox.Daily(400, 1500)},
		{kind: "CronJob", name: "report", container: "report", pods: 1, story: "no pod labels", load: sandbox.Flat(600, 700)},
		{kind: "Deployment", name: "cache", container: "cache", pods: 1, story: "OOM-killed at its start", load: sandbox.Flat(90, 300), unsampled: true},
	}
}

func setScene(ctx context.Context, cluster *sandbox.Cluster, usage string) error {
	if err := errors.Join(writeUsage(usage, time.Now()), feed(cluster.Nodes, usage)); err != nil {
		return err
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
