package operator

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/status"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/policy"
)

// report keeps the HPA and the status of each binding that snug serves.
func (l *leader) report(ctx context.Context, bindings []*kube.Binding, all []*outcome) {
	outcomes := make(map[types.UID][]*outcome, len(bindings))
	for _, o := range all {
		for _, binding := range o.workload.Bindings {
			outcomes[binding.GetUID()] = append(outcomes[binding.GetUID()], o)
		}
	}
	writers := newWriters()
	for _, binding := range bindings {
		if ctx.Err() != nil {
			break
		}
		if !binding.ServedBy(l.RecommenderName) {
			continue
		}
		findings := l.findings(binding, outcomes[binding.GetUID()])
		if binding.Autoscaler() != nil {
			findings.Scaling = l.scale(ctx, binding, outcomes[binding.GetUID()])
		}
		if changed := withNewStatus(binding, findings); changed != nil {
			writers.Go(func() error { return l.writeStatus(ctx, binding, changed) })
		}
	}
	if err := writers.Wait(); err != nil && ctx.Err() == nil {
		l.Log.Error(err, "Not every status was written")
	}
}

func (l *leader) findings(binding *kube.Binding, outcomes []*outcome) status.Findings {
	findings := status.Findings{Binding: &binding.Binding, Now: l.Clock.Now(), ResourcesField: l.resourcesField}
	for _, o := range outcomes {
		subject := l.view.Subject(o.workload, o.memory.Record, binding.Policy)
		subject.MayMissRise = o.blind != nil
		found := status.Workload{Chain: o.workload.Chain, Goals: subject.Goals(), Holds: o.holds, NoMetrics: o.blind, Advice: o.memory.Advice}
		for _, pod := range o.workload.Pods {
			if pod.Live() {
				found.Replicas++
			}
		}
		if winner := o.authority.Winner; winner != nil && winner.GetUID() != binding.GetUID() {
			found.Holds = plan.Holds{{Reason: plan.Superseded, Message: fmt.Sprintf("%s also covers it and takes precedence: remove one of the two", winner)}}
		}
		findings.Workloads = append(findings.Workloads, found)
	}
	if l.RecommenderName == policy.DefaultRecommender {
		findings.Upstream = l.view.Facts().UpstreamVPAIn(binding.GetNamespace())
	} else {
		findings.AppliedByUpstream = true
	}
	return findings
}

// withNewStatus returns a copy of the binding's object to write, or nil if its status is up to date.
func withNewStatus(binding *kube.Binding, findings status.Findings) client.Object {
	if autoscaler := binding.Autoscaler(); autoscaler != nil {
		next := findings.OfAutoscaler(autoscaler)
		if equality.Semantic.DeepEqual(next, autoscaler.Status) {
			return nil
		}
		autoscaler = autoscaler.DeepCopy()
		autoscaler.Status = next
		return autoscaler
	}
	next := findings.OfVPA(binding.VPA(), binding.Recommended)
	if next == nil {
		return nil
	}
	vpa := binding.VPA().DeepCopy()
	vpa.Status = *next
	return vpa
}

func (l *leader) writeStatus(ctx context.Context, binding *kube.Binding, changed client.Object) error {
	err := l.books.Status().Update(ctx, changed)
	if vpa, ok := changed.(*vpav1.VerticalPodAutoscaler); ok && apierrors.IsNotFound(err) {
		err = l.writeInlineStatus(ctx, vpa)
	}
	// After a conflict, the next pass works from the newer object.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("%s in namespace %s: %w", binding, binding.GetNamespace(), err)
	}
	return nil
}

// writeInlineStatus is for a CRD without the status subresource, as before VPA 1.0. It sends the
// stored object back untyped, since its spec may hold what the types would drop.
func (l *leader) writeInlineStatus(ctx context.Context, vpa *vpav1.VerticalPodAutoscaler) error {
	// The roles allow a list, and no get.
	found := &unstructured.UnstructuredList{}
	found.SetGroupVersionKind(vpav1.SchemeGroupVersion.WithKind("VerticalPodAutoscalerList"))
	err := l.books.List(ctx, found, client.InNamespace(vpa.Namespace), client.MatchingFields{"metadata.name": vpa.Name})
	if err != nil || len(found.Items) == 0 || found.Items[0].GetResourceVersion() != vpa.ResourceVersion {
		return err
	}
	stored := &found.Items[0]
	// Here the write itself makes a new generation, so no status could name the current one.
	if stored.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(new(status.WithoutGenerations(vpa.Status))); err != nil {
		return err
	}
	if err = l.books.Update(ctx, stored); apierrors.IsForbidden(err) {
		const advice = "the VerticalPodAutoscaler CRD has no status subresource, and snug may not update the whole VPA: upgrade the CRD to that of VPA 1.0 or later"
		l.events.recorder.Event(vpa, corev1.EventTypeWarning, "StatusNotWritten", advice)
		return fmt.Errorf("%s (%w)", advice, err)
	}
	return err
}
