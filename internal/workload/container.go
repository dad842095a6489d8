package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/compute"
)

// Role says when a container runs.
type Role string

// Regular containers and native sidecars are sized. Init containers only count towards the pod's total.
const (
	Regular Role = ""
	Sidecar Role = "Sidecar"
	Init    Role = "Init"
)

// Container is what sizing needs to know of a container.
type Container struct {
	Name string
	Role Role
	// Spec is the wish, Actual is in force, and Original is what the template gave.
	Spec, Actual, Original compute.Size
	// AfterBoost is the size to go back to, while the container has a startup boost.
	AfterBoost *compute.Size
	// BoostedCPU is the request by which that boost is recognised.
	BoostedCPU int64
	// RestartsOn says, by resource, whether a resize restarts the container.
	RestartsOn [2]bool
	Runtime    Runtime

	Running bool
	// ReportsSize is false on a node that can't resize.
	ReportsSize bool
	// LastExit is when the container last stopped, and OOMKilled whether it was for memory.
	LastExit  time.Time
	OOMKilled bool
}

func containerOf(spec *corev1.Container, role Role, statuses []corev1.ContainerStatus) Container {
	size := compute.SizeOf(spec.Resources)
	c := Container{Name: spec.Name, Role: role, Spec: size, Actual: size, Original: size, Runtime: runtimeOf(spec)}
	for _, policy := range spec.ResizePolicy {
		for _, r := range compute.Resources() {
			if policy.ResourceName == r.Name() {
				c.RestartsOn[r] = policy.RestartPolicy == corev1.RestartContainer
			}
		}
	}
	for i := range statuses {
		if statuses[i].Name == spec.Name {
			c.readStatus(&statuses[i])
		}
	}
	return c
}

func (c *Container) readStatus(status *corev1.ContainerStatus) {
	c.Running = status.State.Running != nil
	if c.ReportsSize = status.Resources != nil; c.ReportsSize {
		c.Actual = compute.SizeOf(*status.Resources)
		// Under a pod-level limit, a container without one of its own reports the pod's.
		for _, r := range compute.Resources() {
			if c.Spec.Limit[r] == 0 {
				c.Actual.Limit[r] = 0
			}
		}
	}
	exit := status.State.Terminated
	if exit == nil {
		exit = status.LastTerminationState.Terminated
	}
	if exit != nil {
		c.LastExit, c.OOMKilled = exit.FinishedAt.Time, exit.Reason == "OOMKilled"
	}
}

// RestartsFor reports whether resizing to size would restart the container.
func (c *Container) RestartsFor(size compute.Size) bool {
	for _, r := range compute.Resources() {
		if c.RestartsOn[r] && (size.Request[r] != c.Spec.Request[r] || size.Limit[r] != c.Spec.Limit[r]) {
			return true
		}
	}
	return false
}
