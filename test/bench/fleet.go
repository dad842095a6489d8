package main

import (
	_ "embed"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/yaml"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/workload"
)

//go:embed pod.yaml
var podYAML []byte

const (
	replicas    = 5
	podsPerNode = 30
	// churnShare of the pods is replaced each minute.
	churnShare = 0.01
)

// fleet makes the objects of a cluster from their numbers, so that none has to be kept.
// Workload w is in namespace w modulo the namespaces, and has the pods from w × replicas on.
type fleet struct {
	workloads, namespaces int
	template              corev1.Pod

	mu sync.Mutex
	// replaced counts how often each pod has been made anew.
	replaced []uint16
	victims  *rand.Rand
}

func newFleet(workloads, namespaces int) (*fleet, error) {
	f := &fleet{workloads: workloads, namespaces: namespaces, replaced: make([]uint16, workloads*replicas), victims: rand.New(rand.NewPCG(1, 1))}
	return f, yaml.UnmarshalStrict(podYAML, &f.template)
}

func (f *fleet) pods() int { return len(f.replaced) }

func (f *fleet) churnPerMinute() int { return max(int(churnShare*float64(f.pods())), 1) }

// replace picks a pod, gives it a new name, and returns its number with the metadata that it had.
func (f *fleet) replace() (p int, was metav1.ObjectMeta) {
	p = f.victims.IntN(f.pods())
	was = f.podMeta(p)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replaced[p]++
	return p, was
}

func namespaceName(n int) string { return fmt.Sprintf("team-%04d", n) }
func nodeName(n int) string      { return fmt.Sprintf("node-%05d", n) }

// meta makes up a UID, which a real server replaces.
func (f *fleet) meta(w int, suffix string) metav1.ObjectMeta {
	name := fmt.Sprintf("service-%05d", w)
	labels := maps.Clone(f.template.Labels)
	labels["app"] = name
	return metav1.ObjectMeta{
		Namespace: namespaceName(w % f.namespaces), Name: name + suffix, Labels: labels,
		UID: types.UID(fmt.Sprintf("%036s", name+suffix)), ResourceVersion: "1", Generation: 1,
	}
}

func (f *fleet) replicaSetSuffix() string {
	return "-" + f.template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

func (f *fleet) podSuffix(p int) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return fmt.Sprintf("%s-%d%04d", f.replicaSetSuffix(), p%replicas, f.replaced[p])
}

func (f *fleet) podMeta(p int) metav1.ObjectMeta { return f.meta(p/replicas, f.podSuffix(p)) }

func ownedBy(kind string, owner metav1.ObjectMeta) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(&owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

func (f *fleet) deployment(w int) *appsv1.Deployment {
	meta := f.meta(w, "")
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(replicas)),
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": meta.Name}},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels, Annotations: f.template.Annotations}, Spec: f.template.Spec},
	}}
}

func (f *fleet) replicaSet(w int, owner *appsv1.Deployment) *appsv1.ReplicaSet {
	meta := f.meta(w, f.replicaSetSuffix())
	meta.OwnerReferences = ownedBy("Deployment", owner.ObjectMeta)
	return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: owner.Spec.Replicas, Selector: owner.Spec.Selector, Template: owner.Spec.Template}}
}

// pod shares most of its fields with the template, so it must be copied before it is changed.
func (f *fleet) pod(p int, owners []metav1.OwnerReference, started time.Time) *corev1.Pod {
	pod, at := f.template, metav1.NewTime(started)
	pod.ObjectMeta = f.podMeta(p)
	pod.Annotations, pod.OwnerReferences, pod.CreationTimestamp = f.template.Annotations, owners, at
	pod.Spec.NodeName = nodeName(p / podsPerNode)
	pod.Status.StartTime, pod.Status.Conditions = &at, slices.Clone(pod.Status.Conditions)
	for i := range pod.Status.Conditions {
		pod.Status.Conditions[i].LastTransitionTime = at
	}
	for _, c := range pod.Spec.Containers {
		digest := strings.Repeat("0123456789abcdef", 4)
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, ImageID: c.Image + "@sha256:" + digest, ContainerID: "containerd://" + digest,
			Ready: true, Started: new(true), Resources: &c.Resources, AllocatedResources: c.Resources.Requests,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at}},
		})
	}
	return &pod
}

func (f *fleet) vpa(w int, mode vpav1.UpdateMode) *vpav1.VerticalPodAutoscaler {
	meta := f.meta(w, "")
	meta.UID, meta.Labels = "vpa-"+meta.UID[4:], nil
	return &vpav1.VerticalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: vpav1.SchemeGroupVersion.String(), Kind: "VerticalPodAutoscaler"},
		ObjectMeta: meta,
		Spec: vpav1.VerticalPodAutoscalerSpec{
			TargetRef:    &autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: meta.Name},
			UpdatePolicy: &vpav1.PodUpdatePolicy{UpdateMode: &mode},
		},
	}
}

func (f *fleet) hpa(w int) *autoscalingv2.HorizontalPodAutoscaler {
	meta := f.meta(w, "")
	meta.UID, meta.Labels = "hpa-"+meta.UID[4:], nil
	return &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   typeOf(autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler")),
		ObjectMeta: meta,
		Spec: horizontal.Spec(
			&snugv1.Horizontal{MinReplicas: new(int32(2)), MaxReplicas: 4 * replicas, TargetCPUUtilization: new(int32(70))},
			workload.Link{Ref: workload.Ref{Kind: "Deployment", Name: meta.Name}, APIVersion: "apps/v1"},
		),
	}
}
