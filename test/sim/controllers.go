package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/operator/webhook"
	"github.com/snug-k8s/snug/test/sandbox"
)

// deploy gives an app a new ReplicaSet, which the next ticks roll out.
func (w *world) deploy(a *app, factor float64) {
	deployment := &metav1.ObjectMeta{Namespace: namespace, Name: a.name, UID: types.UID(a.name)}
	name := fmt.Sprintf("%s-rs%d", a.name, len(a.templates))
	a.replicaSet = &metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), OwnerReferences: ownedBy("Deployment", deployment)}
	a.templates[a.replicaSet.UID] = a.podSpec(factor)
	w.view.owners.Put(appsv1.SchemeGroupVersion.WithKind("Deployment"), deployment)
	w.view.owners.Put(appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), a.replicaSet)
}

// keepReplicas plays the Deployment controller. It replaces one old pod a tick, and collects failed pods after a few.
func (w *world) keepReplicas(ctx context.Context, a *app) {
	for _, p := range slices.Clone(a.pods) {
		if p.Status.Phase == corev1.PodFailed {
			p.failedFor++
		}
		if p.Status.Phase == corev1.PodFailed && (p.DeletionTimestamp != nil || p.failedFor > 5) {
			a.pods = slices.DeleteFunc(a.pods, func(other *pod) bool { return other == p })
			w.view.podGone(p)
		}
	}
	live := a.live()
	if old := slices.IndexFunc(live, func(p *pod) bool { return p.OwnerReferences[0].UID != a.replicaSet.UID }); old >= 0 {
		w.terminate(live[old])
		live = a.live()
	}
	for _, extra := range live[min(a.replicas, len(live)):] {
		w.terminate(extra)
	}
	for range a.replicas - len(live) {
		p := &pod{Pod: w.admit(ctx, a)}
		p.Name = a.podName()
		p.UID, p.CreationTimestamp, p.Generation = types.UID(p.Name), metav1.NewTime(w.now), 1
		p.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosOf(&p.Spec)}
		a.pods = append(a.pods, p)
		w.note("pod %s is created at %s", p.Name, describe(&p.Spec))
		w.checkAdmission(a, p)
		w.podChanged(p)
	}
}

// admit returns the pod that the newest ReplicaSet would get now, from the real webhook.
func (w *world) admit(ctx context.Context, a *app) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, OwnerReferences: ownedBy("ReplicaSet", a.replicaSet)},
		Spec:       *a.templates[a.replicaSet.UID].DeepCopy(),
	}
	changes := w.sizer.Size(ctx, pod)
	if len(changes) == 0 {
		return pod
	}
	patched, err := apply(pod, changes)
	if err != nil {
		w.fail(BoundsHold, "the webhook's patch doesn't apply: %v", err)
		return pod
	}
	return patched
}

func apply(pod *corev1.Pod, changes webhook.Patch) (*corev1.Pod, error) {
	before, _ := json.Marshal(pod) // plain data always encodes
	encoded, _ := json.Marshal(changes)
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		return nil, err
	}
	after, err := patch.Apply(before)
	if err != nil {
		return nil, err
	}
	patched := &corev1.Pod{}
	return patched, json.Unmarshal(after, patched)
}

func (w *world) terminate(p *pod) {
	p.DeletionTimestamp = new(metav1.NewTime(w.now))
	w.podChanged(p)
}

func (w *world) runKubelet(a *app, p *pod) {
	if p.Status.Phase == corev1.PodFailed {
		return
	}
	kubelet := sandbox.Kubelet{Quirks: w.Quirks, Allocatable: largestNode(), Free: largestNode()}
	if w.tick < w.fullUntil {
		kubelet.Free = compute.Amounts{}
		for _, status := range p.Status.ContainerStatuses {
			kubelet.Free = kubelet.Free.Plus(compute.AmountsOf(status.AllocatedResources))
		}
	}
	before, _ := p.Status.Marshal() // plain data always encodes
	resizing, events := p.Status.ObservedGeneration < p.Generation || p.deferred(), []*corev1.Event(nil)
	p.cgroups, events = kubelet.Sync(p.Pod, p.cgroups, w.now, func(container string) sandbox.Load { return a.loadOf(p, container, w.tick, w.now) })
	p.trouble = sandbox.NoTrouble
	w.killInDoubt = w.killInDoubt || resizing && !p.ready()
	for _, event := range events {
		w.podEvents[p.UID] = append(w.podEvents[p.UID], *event)
	}
	if after, _ := p.Status.Marshal(); !bytes.Equal(before, after) {
		w.note("pod %s is %s, ready: %t", p.Name, p.Status.Phase, p.ready())
		w.podChanged(p)
	}
}

func largestNode() compute.Amounts { return compute.Amounts{64 * compute.Core, 256 * compute.GiB} }

// runHPA plays the HPA controller, on CPU utilisation.
func (w *world) runHPA(a *app) {
	var used, requested int64
	for _, p := range a.live() {
		for _, c := range p.Spec.Containers {
			used, requested = used+a.loadOf(p, c.Name, w.tick, w.now).Millicores, requested+c.Resources.Requests.Cpu().MilliValue()
		}
	}
	if a.hpa == nil || requested == 0 {
		return
	}
	spec, percent, next := a.hpa.Spec, int32(100*used/requested), a.hpa.DeepCopy()
	if ratio := float64(percent) / float64(*spec.Metrics[0].Resource.Target.AverageUtilization); math.Abs(ratio-1) > 0.1 {
		a.replicas = int(math.Ceil(ratio * float64(a.replicas)))
	}
	a.replicas = min(max(a.replicas, int(*spec.MinReplicas)), int(spec.MaxReplicas))
	if replicas := int32(a.replicas); replicas != next.Status.DesiredReplicas {
		next.Status.LastScaleTime, next.Status.DesiredReplicas = new(metav1.NewTime(w.now)), replicas
	}
	next.Status.CurrentReplicas = int32(len(a.live()))
	next.Status.CurrentMetrics = []autoscalingv2.MetricStatus{{Resource: &autoscalingv2.ResourceMetricStatus{
		Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: &percent},
	}}}
	a.hpa = next
	w.view.hpaChanged(a.name, next)
}

func qosOf(spec *corev1.PodSpec) corev1.PodQOSClass {
	for _, c := range spec.Containers {
		if size := compute.SizeOf(c.Resources); size.Request != size.Limit || slices.Contains(size.Limit[:], 0) {
			return corev1.PodQOSBurstable
		}
	}
	return corev1.PodQOSGuaranteed
}

func describe(spec *corev1.PodSpec) (text string) {
	for _, c := range spec.Containers {
		requests, limits := c.Resources.Requests, c.Resources.Limits
		text += fmt.Sprintf("[%s cpu %s/%s memory %s/%s]", c.Name, requests.Cpu(), limits.Cpu(), requests.Memory(), limits.Memory())
	}
	return text
}
