// Package hpa keeps the HorizontalPodAutoscaler that an Autoscaler asks for.
package hpa

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/record"

	"github.com/snug-k8s/snug/internal/model/policy"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/status"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Keeper is used by one goroutine at a time.
type Keeper struct {
	View          View
	Client        Client
	Events        record.EventRecorder
	RecommendOnly bool
	Log           logr.Logger

	refusals map[types.UID]refusal
}

// View finds what scales workloads now.
type View interface {
	HPA(namespace, name string) (*kube.ReplicaScaler, bool)
	ReplicaScalers(*kube.Workload) []*kube.ReplicaScaler
}

// Client writes HPAs.
type Client interface {
	ApplyHPA(context.Context, *snugv1.Autoscaler, autoscalingv2.HorizontalPodAutoscalerSpec) (*autoscalingv2.HorizontalPodAutoscaler, error)
	DeleteHPA(context.Context, *autoscalingv2.HorizontalPodAutoscaler) error
}

// Workload is one that an Autoscaler covers, with the engine's reason to leave it alone, if any.
type Workload struct {
	*kube.Workload
	Halt *plan.Hold
}

// Keep makes an Autoscaler's HPA what its spec asks for, or removes it. It returns nil without spec.horizontal.
func (k *Keeper) Keep(ctx context.Context, binding *kube.Binding, workloads []Workload, now time.Time) *status.Scaling {
	autoscaler := binding.Autoscaler()
	live, exists := k.View.HPA(autoscaler.Namespace, autoscaler.Name)
	owned := exists && metav1.IsControlledBy(live, autoscaler)
	if autoscaler.Spec.Horizontal == nil && !owned {
		return nil
	}
	if k.RecommendOnly {
		return &status.Scaling{Obstacle: plan.RecommendOnlyHold("HPA")}
	}
	if wait := waitFor(binding, workloads); wait != nil {
		return &status.Scaling{Obstacle: wait}
	}

	var scaling *status.Scaling
	if autoscaler.Spec.Horizontal != nil {
		var aim *workload.Link
		if owned {
			aim = &workload.Link{Ref: live.Target(), APIVersion: live.HPA.Spec.ScaleTargetRef.APIVersion}
		}
		target, obstacle := k.scaleTarget(binding, workloads, aim)
		if obstacle == nil && exists && !owned {
			obstacle = plan.Holdf(status.AlreadyScaled, "%s exists and is not this Autoscaler's: remove it, or rename the Autoscaler", live)
		}
		scaling = (&status.Scaling{Obstacle: obstacle})
		switch {
		case obstacle == nil:
			return k.apply(ctx, autoscaler, live, horizontal.Spec(autoscaler.Spec.Horizontal, target), now)
		case obstacle.Reason == status.Pending:
			return scaling
		}
	}
	if owned {
		if err := k.Client.DeleteHPA(ctx, live.HPA); err == nil {
			k.Events.Event(autoscaler, corev1.EventTypeNormal, "HPADeleted", "Deleted "+live.String())
		} else if client.IgnoreNotFound(err) != nil {
			k.Log.Error(err, "Deleting an HPA failed", "namespace", live.Namespace, "name", live.Name)
		}
	}
	return scaling
}

// waitFor says why the HPA is left as it is for now.
func waitFor(binding *kube.Binding, workloads []Workload) *plan.Hold {
	if binding.Invalid != "" {
		return plan.Holdf("InvalidSpec", "%s", binding.Invalid)
	}
	for _, w := range workloads {
		if halt := w.Halt; halt != nil && halt.Reason == plan.Paused {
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
func (k *Keeper) scaleTarget(binding *kube.Binding, workloads []Workload, aim *workload.Link) (target workload.Link, obstacle *plan.Hold) {
	if len(workloads) == 0 {
		return aimWithoutWorkload(binding.Target, aim)
	}
	for _, w := range workloads {
		link, scalable := w.Chain.ScaleTarget(binding.Target)
		if !w.Chain.ScaleKnown() {
			link, obstacle = aimInDoubt(w.Chain, aim)
			if obstacle != nil {
				return target, obstacle
			}
			scalable = true
		}
		scalers := k.View.ReplicaScalers(w.Workload)
		other := slices.IndexFunc(scalers, func(r *kube.ReplicaScaler) bool { return !r.Snugs() })
		switch first := policy.HorizontalWinner(w.BareBindings()); {
		case !scalable:
			return target, plan.Holdf(status.NotScalable, "%s has no /scale, so no HPA can set its replicas: remove spec.horizontal", w.Ref)
		case target.Name != "" && target.Ref != link.Ref:
			return target, plan.Holdf(status.NotScalable, "%s covers both %s and %s, and an HPA scales one: target that one", binding.Target, target.Ref, link.Ref)
		case other >= 0:
			return target, plan.Holdf(status.AlreadyScaled, "%s already scales it, so snug adds no HPA: remove one of the two", scalers[other])
		case first != nil && first.Name != binding.Name:
			return target, plan.Holdf(status.AlreadyScaled, "%s is older and also asks for an HPA: remove one of the two", first)
		}
		target = link
	}
	return target, nil
}

// apply writes only if the live HPA, which may be nil, means something else than the spec.
func (k *Keeper) apply(ctx context.Context, autoscaler *snugv1.Autoscaler, live *kube.ReplicaScaler, spec autoscalingv2.HorizontalPodAutoscalerSpec, now time.Time) *status.Scaling {
	if live != nil && horizontal.Same(spec, live.HPA.Spec) {
		return &status.Scaling{HPA: live.HPA}
	}
	// What the server refused, or stored in another form, it would again.
	this := attempt{autoscaler.Generation, spec.ScaleTargetRef, ""}
	if live != nil {
		this.found = fmt.Sprint(live.UID, &live.HPA.Spec)
	}
	if last, tried := k.refusals[autoscaler.UID]; tried && last.attempt == this && now.Sub(last.at) < retryAfter {
		return &status.Scaling{Obstacle: last.why}
	}
	hpa, err := k.Client.ApplyHPA(ctx, autoscaler, spec)
	if err == nil && horizontal.Same(spec, hpa.Spec) {
		delete(k.refusals, autoscaler.UID)
		k.Events.Event(autoscaler, corev1.EventTypeNormal, "HPAApplied", "Applied HorizontalPodAutoscaler/"+hpa.Name)
		return &status.Scaling{HPA: hpa}
	}
	why := plan.Holdf(status.HPARefused, "the API server refused the HPA: %.500v", err)
	if err == nil {
		why = plan.Holdf(status.HPARefused, "the API server dropped or changed a part of the HPA: is a field, such as tolerance, too new for it?")
	}
	if err == nil || apierrors.IsInvalid(err) {
		if k.refusals == nil {
			k.refusals = map[types.UID]refusal{}
		}
		k.refusals[autoscaler.UID] = refusal{this, why, now}
	}
	return &status.Scaling{Obstacle: why}
}

const retryAfter = 10 * time.Minute

// ForgetRefusals drops those that have run out, since their Autoscalers may be gone.
func (k *Keeper) ForgetRefusals(now time.Time) {
	maps.DeleteFunc(k.refusals, func(_ types.UID, r refusal) bool { return now.Sub(r.at) >= retryAfter })
}

type attempt struct {
	generation int64
	target     autoscalingv2.CrossVersionObjectReference
	found      string
}

type refusal struct {
	attempt
	why *plan.Hold
	at  time.Time
}
