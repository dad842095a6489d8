package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// kubelets is all that the feed keeps of its pods: when each started, and its size if it has been resized.
type kubelets struct {
	mu      sync.Mutex
	started map[int]time.Time
	sizes   map[int][]compute.Size
	resizes int64
}

func (k *kubelets) start(p int, at time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.started[p] = at
	delete(k.sizes, p)
}

func (k *kubelets) count() int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.resizes
}

// resize puts a patch in force at once.
func (a *api) resize(w http.ResponseWriter, request *http.Request) {
	var patch corev1.Pod
	var workload, replica int
	_, err := fmt.Sscanf(request.PathValue("name"), "service-%5d"+a.replicaSetSuffix()+"-%1d", &workload, &replica)
	if err == nil {
		err = json.NewDecoder(request.Body).Decode(&patch)
	}
	p := workload*replicas + replica
	if err != nil || a.podMeta(p).Name != patch.Name {
		http.NotFound(w, request)
		return
	}
	pod := a.resized(p, &patch)
	a.podFeed.changes <- watch.Event{Type: watch.Modified, Object: pod}
	answer(w, pod)
}

func (a *api) resized(p int, patch *corev1.Pod) *corev1.Pod {
	k := &a.kubelets
	k.mu.Lock()
	defer k.mu.Unlock()
	started, replaced := k.started[p]
	if !replaced {
		started = a.started
	}
	pod := a.pod(p, started)
	pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
	sizes := make([]compute.Size, len(pod.Spec.Containers))
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		sizes[i] = compute.SizeOf(c.Resources)
		if known := k.sizes[p]; known != nil {
			sizes[i] = known[i]
		}
		for _, changed := range patch.Spec.Containers {
			if changed.Name == c.Name {
				to := compute.SizeOf(changed.Resources)
				sizes[i] = compute.Size{Request: overlaid(sizes[i].Request, to.Request), Limit: overlaid(sizes[i].Limit, to.Limit)}
			}
		}
		c.Resources = corev1.ResourceRequirements{Requests: sizes[i].Request.List(), Limits: sizes[i].Limit.List()}
		pod.Status.ContainerStatuses[i].Resources, pod.Status.ContainerStatuses[i].AllocatedResources = &c.Resources, c.Resources.Requests
	}
	k.sizes[p] = sizes
	k.resizes++
	pod.Generation, pod.ResourceVersion = 2, strconv.FormatInt(1+k.resizes, 10)
	pod.Status.ObservedGeneration = pod.Generation
	return pod
}

func overlaid(amounts, changes compute.Amounts) compute.Amounts {
	for r, amount := range changes {
		if amount != 0 {
			amounts[r] = amount
		}
	}
	return amounts
}
