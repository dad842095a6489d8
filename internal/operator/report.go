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

	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/status"
)

// report keeps the HPA and the status of each claim that snug serves.
func (l *leader) report(ctx context.Context, claims []*cluster.Claim, all []*outcome) {
	outcomes := make(map[types.UID][]*outcome, len(claims))
	for _, o := range all {
		for _, claim := range o.workload.Claims {
			outcomes[claim.GetUID()] = append(outcomes[claim.GetUID()], o)
		}
	}
	writers := newWriters()
	for _, claim := range claims {
		if ctx.Err() != nil {
			break
		}
		if !claim.ServedBy(l.RecommenderName) {
			continue
		}
		findings := l.findings(claim, outcomes[claim.GetUID()])
		if claim.Autoscaler() != nil {
			findings.Scaling = l.scale(ctx, claim, outcomes[claim.GetUID()])
		}
		if changed := withNewStatus(claim, findings); changed != nil {
			writers.Go(func() error { return l.writeStatus(ctx, claim, changed) })
		}
	}
	if err := writers.Wait(); err != nil && ctx.Err() == nil {
		l.Log.Error(err, "Not every status was written")
	}
}

func (l *leader) findings(claim *cluster.Claim, outcomes []*outcome) status.Findings {
	findings := status.Findings{Claim: &claim.Claim, Now: l.Clock.Now(), ResourcesField: l.resourcesField}
	for _, o := range outcomes {
		subject := l.view.Subject(o.workload, o.memory.Record, claim.Policy)
		subject.MayMissRise = o.blind != nil
		found := status.Workload{Chain: o.workload.Chain, Goals: subject.Goals(), Holds: o.holds, Blind: o.blind, Advice: o.memory.Advice}
		for _, pod := range o.workload.Pods {
			if pod.Live() {
				found.Replicas++
			}
		}
		if winner := o.authority.Winner; winner != nil && winner.GetUID() != claim.GetUID() {
			found.Holds = plan.Holds{{Reason: plan.Superseded, Message: fmt.Sprintf("%s also covers it and takes precedence: remove one of the two", winner)}}
		}
		findings.Workloads = append(findings.Workloads, found)
	}
	if l.RecommenderName == policy.DefaultRecommender {
		findings.Upstream = l.view.Facts().UpstreamVPAIn(claim.GetNamespace())
	} else {
		findings.AppliedByUpstream = true
	}
	return findings
}

// withNewStatus returns a copy of the claim's object to write, or nil if its status is up to date.
func withNewStatus(claim *cluster.Claim, findings status.Findings) client.Object {
	if autoscaler := claim.Autoscaler(); autoscaler != nil {
		next := findings.OfAutoscaler(autoscaler)
		if equality.Semantic.DeepEqual(next, autoscaler.Status) {
			return nil
		}
		autoscaler = autoscaler.DeepCopy()
		autoscaler.Status = next
		return autoscaler
	}
	next := findings.OfVPA(claim.VPA(), claim.Recommended)
	if next == nil {
		return nil
	}
	vpa := claim.VPA().DeepCopy()
	vpa.Status = *next
	return vpa
}

func (l *leader) writeStatus(ctx context.Context, claim *cluster.Claim, changed client.Object) error {
	err := l.books.Status().Update(ctx, changed)
	if vpa, ok := changed.(*vpav1.VerticalPodAutoscaler); ok && apierrors.IsNotFound(err) {
		err = l.writeInlineStatus(ctx, vpa)
	}
	// After a conflict, the next pass works from the newer object.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("%s in namespace %s: %w", claim, claim.GetNamespace(), err)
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
