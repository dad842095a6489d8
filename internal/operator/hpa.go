package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/status"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// scale makes an Autoscaler's HPA what its spec asks for, or removes it. It returns nil without spec.horizontal.
func (l *leader) scale(ctx context.Context, binding *kube.Binding, outcomes []*outcome) *status.Scaling {
	autoscaler := binding.Autoscaler()
	live, exists := l.view.HPA(autoscaler.Namespace, autoscaler.Name)
	owned := exists && metav1.IsControlledBy(live, autoscaler)
	if autoscaler.Spec.Horizontal == nil && !owned {
		return nil
	}
	if l.RecommendOnly {
		return &status.Scaling{Obstacle: recommendOnlyHold("HPA")}
	}
	if wait := hpaWait(binding, outcomes); wait != nil {
		return &status.Scaling{Obstacle: wait}
	}

	var scaling *status.Scaling
	if autoscaler.Spec.Horizontal != nil {
		var aim *workload.Link
		if owned {
			aim = &workload.Link{Ref: live.Target(), APIVersion: live.HPA.Spec.ScaleTargetRef.APIVersion}
		}
		target, obstacle := l.scaleTarget(binding, outcomes, aim)
		if obstacle == nil && exists && !owned {
			obstacle = plan.Holdf(status.AlreadyScaled, "%s exists and is not this Autoscaler's: remove it, or rename the Autoscaler", live)
		}
		scaling = (&status.Scaling{Obstacle: obstacle})
		switch {
		case obstacle == nil:
			return l.keepHPA(ctx, autoscaler, live, horizontal.Spec(autoscaler.Spec.Horizontal, target))
		case obstacle.Reason == status.Pending:
			return scaling
		}
	}
	if owned {
		// The replicas stay where they are.
		if err := l.api.Delete(ctx, live.HPA.DeepCopy(), client.Preconditions{UID: &live.UID}); err == nil {
			l.events.recorder.Event(autoscaler, corev1.EventTypeNormal, "HPADeleted", "Deleted "+live.String())
		} else if client.IgnoreNotFound(err) != nil {
			l.Log.Error(err, "Deleting an HPA failed", "namespace", live.Namespace, "name", live.Name)
		}
	}
	return scaling
}

// hpaWait says why the HPA is left as it is for now.
func hpaWait(binding *kube.Binding, outcomes []*outcome) *plan.Hold {
	if binding.Invalid != "" {
		return plan.Holdf("InvalidSpec", "%s", binding.Invalid)
	}
	for _, o := range outcomes {
		if halt := o.authority.Halt; halt != nil && halt.Reason == plan.Paused {
			return halt
		}
	}
	return nil
}

// aimWithoutWorkload decides on an HPA while its Autoscaler covers nothing. A custom resource, which snug needn't
// be able to read, outlives a workload that it makes again or scales to zero.
func aimWithoutWorkload(named workload.Ref, aim *workload.Link) (workload.Link, *plan.Hold) {
	switch {
	case aim != nil && aim.Custom() && aim.Ref == named:
		return *aim, nil
	case aim != nil && aim.Custom():
		return workload.Link{}, plan.Holdf(status.Pending, "the HPA of %s is left as it is until snug sees a workload for %s", aim, named)
	case named.Custom():
		return workload.Link{}, plan.Holdf(status.TargetNotFound, "there is no HPA until snug sees a workload that %s owns", named)
	default:
		return workload.Link{}, plan.Holdf(status.TargetNotFound, "there is no HPA while %s is missing", named)
	}
}

// aimInDoubt keeps an HPA on the owner that it has, so that edits reach it while the chain can't be judged.
func aimInDoubt(chain workload.Chain, aim *workload.Link) (workload.Link, *plan.Hold) {
	if aim != nil && slices.ContainsFunc(chain.Links, func(link workload.Link) bool { return link.Ref == aim.Ref }) {
		return *aim, nil
	}
	return workload.Link{}, plan.Holdf(status.Pending, "looking up whether an owner of %s has /scale: if this lasts, snug's log says why", chain.Workload().Ref)
}

// scaleTarget is given the present aim of the Autoscaler's HPA, if it has one.
func (l *leader) scaleTarget(binding *kube.Binding, outcomes []*outcome, aim *workload.Link) (target workload.Link, obstacle *plan.Hold) {
	if len(outcomes) == 0 {
		return aimWithoutWorkload(binding.Target, aim)
	}
	for _, o := range outcomes {
		w := o.workload
		link, scalable := w.Chain.ScaleTarget(binding.Target)
		if !w.Chain.ScaleKnown() {
			link, obstacle = aimInDoubt(w.Chain, aim)
			if obstacle != nil {
				return target, obstacle
			}
			scalable = true
		}
		scalers := l.view.ReplicaScalers(w)
		other := slices.IndexFunc(scalers, func(r *kube.ReplicaScaler) bool { return !r.Snugs() })
		switch first := w.HorizontalBinding(); {
		case !scalable:
			return target, plan.Holdf(status.NotScalable, "%s has no /scale, so no HPA can set its replicas: remove spec.horizontal", w.Ref)
		case target.Name != "" && target.Ref != link.Ref:
			return target, plan.Holdf(status.NotScalable, "%s covers both %s and %s, and an HPA scales one: target that one", binding.Target, target.Ref, link.Ref)
		case other >= 0:
			return target, plan.Holdf(status.AlreadyScaled, "%s already scales it, so snug adds no HPA: remove one of the two", scalers[other])
		case first != nil && first.GetUID() != binding.GetUID():
			return target, plan.Holdf(status.AlreadyScaled, "%s is older and also asks for an HPA: remove one of the two", first)
		}
		target = link
	}
	return target, nil
}

// keepHPA writes only if the live HPA, which may be nil, means something else than the spec.
func (l *leader) keepHPA(ctx context.Context, autoscaler *snugv1.Autoscaler, live *kube.ReplicaScaler, spec autoscalingv2.HorizontalPodAutoscalerSpec) *status.Scaling {
	if live != nil && horizontal.Same(spec, live.HPA.Spec) {
		return &status.Scaling{HPA: live.HPA}
	}
	// What the server refused, or stored in another form, it would again.
	attempt := hpaAttempt{autoscaler.Generation, spec.ScaleTargetRef, ""}
	if live != nil {
		attempt.found = fmt.Sprint(live.UID, &live.HPA.Spec)
	}
	if last, tried := l.hpaRefusals[autoscaler.UID]; tried && last.hpaAttempt == attempt && l.Clock.Since(last.at) < retryHPAAfter {
		return &status.Scaling{Obstacle: last.why}
	}
	hpa, err := l.writeHPA(ctx, autoscaler, spec)
	if err == nil && horizontal.Same(spec, hpa.Spec) {
		delete(l.hpaRefusals, autoscaler.UID)
		l.events.recorder.Event(autoscaler, corev1.EventTypeNormal, "HPAApplied", "Applied HorizontalPodAutoscaler/"+hpa.Name)
		return &status.Scaling{HPA: hpa}
	}
	why := plan.Holdf(status.HPARefused, "the API server refused the HPA: %.500v", err)
	if err == nil {
		why = plan.Holdf(status.HPARefused, "the API server dropped or changed a part of the HPA: is a field, such as tolerance, too new for it?")
	}
	if err == nil || apierrors.IsInvalid(err) {
		l.hpaRefusals[autoscaler.UID] = hpaRefusal{attempt, why, l.Clock.Now()}
	}
	return &status.Scaling{Obstacle: why}
}

const retryHPAAfter = 10 * time.Minute

// forgetRefusals drops those that have run out, since their Autoscalers may be gone.
func (l *leader) forgetRefusals() {
	maps.DeleteFunc(l.hpaRefusals, func(_ types.UID, r hpaRefusal) bool { return l.Clock.Since(r.at) >= retryHPAAfter })
}

type hpaAttempt struct {
	generation int64
	target     autoscalingv2.CrossVersionObjectReference
	found      string
}

type hpaRefusal struct {
	hpaAttempt
	why *plan.Hold
	at  time.Time
}

func (l *leader) writeHPA(ctx context.Context, autoscaler *snugv1.Autoscaler, spec autoscalingv2.HorizontalPodAutoscalerSpec) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta: metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: metav1.ObjectMeta{Namespace: autoscaler.Namespace, Name: autoscaler.Name, OwnerReferences: []metav1.OwnerReference{{
			APIVersion: snugv1.GroupVersion().String(), Kind: "Autoscaler", Name: autoscaler.Name, UID: autoscaler.UID, Controller: new(true),
		}}},
		Spec: spec,
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hpa)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	applied := &unstructured.Unstructured{Object: content}
	if err := l.api.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.ForceOwnership); err != nil {
		return nil, err
	}
	hpa = &autoscalingv2.HorizontalPodAutoscaler{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, hpa); err != nil || horizontal.Same(spec, hpa.Spec) {
		return hpa, err
	}
	// An apply can't take away a field that someone else added, or a default that outlived its cause.
	hpa.Spec = spec
	return hpa, l.api.Update(ctx, hpa)
}
