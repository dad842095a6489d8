package install

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
)

// stopPatience is longer than the operator's grace period.
const stopPatience = 5 * time.Minute

// Uninstall removes the webhook, then the operator, then all else that an install or the operator made, but for the Foundation.
func Uninstall(ctx context.Context, api client.Client, namespace string, progress io.Writer) error {
	parts, err := everyPart(namespace)
	if err != nil {
		return err
	}
	// An operator outside the cluster registers a webhook without the chart's label.
	first := []*unstructured.Unstructured{named("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", Name)}
	for _, part := range parts {
		if part.GetKind() == "Deployment" {
			first = append(first, part)
		}
	}
	if err := remove(ctx, api, first, progress); err != nil {
		return err
	}
	// A stopping operator needs its roles to store the last of the history.
	if err := awaitStopped(ctx, api, namespace); wait.Interrupted(err) && ctx.Err() == nil {
		fmt.Fprintln(progress, "snug's pods haven't stopped after five minutes, so their newest samples may go unstored.")
	} else if err != nil {
		return err
	}
	parts = slices.DeleteFunc(parts, func(part *unstructured.Unstructured) bool { return slices.Contains(first, part) })
	slices.Reverse(parts)
	return remove(ctx, api, append(parts, named("v1", "Secret", namespace, "snug-webhook"), named("coordination.k8s.io/v1", "Lease", namespace, Name)), progress)
}

func awaitStopped(ctx context.Context, api client.Client, namespace string) error {
	return wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, stopPatience, true, func(context.Context) (bool, error) {
		var pods corev1.PodList
		err := api.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels{nameLabel: Name})
		return len(pods.Items) == 0, err
	})
}

// DeleteHistory deletes every WorkloadRecord.
func DeleteHistory(ctx context.Context, api client.Client, namespace string, progress io.Writer) error {
	records := named(snugv1.GroupVersion().String(), "WorkloadRecord", "", "")
	if err := api.DeleteAllOf(ctx, records, client.InNamespace(namespace)); absent(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("deleting the history: %w", err)
	}
	fmt.Fprintln(progress, "The history is deleted.")
	return nil
}

// DeleteCRDs deletes snug's own CRDs, and so every Autoscaler, every policy and the history. The Autoscalers' HPAs go on scaling.
func DeleteCRDs(ctx context.Context, api client.Client, progress io.Writer) error {
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	if err := api.List(ctx, &hpas); err != nil {
		return err
	}
	for _, hpa := range hpas.Items {
		kept := hpa.DeepCopy()
		kept.OwnerReferences = slices.DeleteFunc(kept.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.APIVersion == snugv1.GroupVersion().String()
		})
		if len(kept.OwnerReferences) == len(hpa.OwnerReferences) {
			continue
		}
		if err := api.Patch(ctx, kept, client.MergeFrom(&hpa)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("keeping HorizontalPodAutoscaler %s/%s: %w", hpa.Namespace, hpa.Name, err)
		}
		fmt.Fprintf(progress, "HorizontalPodAutoscaler %s/%s stays, without an owner\n", hpa.Namespace, hpa.Name)
	}
	crds, err := CRDs()
	if err != nil {
		return err
	}
	return remove(ctx, api, crds, progress)
}
