package v1

import autoscalingv2 "k8s.io/api/autoscaling/v2"

// Horizontal sets how replicas are scaled. Its fields are those of an OpenTelemetryCollector's spec.autoscaler.
//
// +kubebuilder:validation:XValidation:rule=`!has(self.minReplicas) || self.minReplicas <= self.maxReplicas`,message="minReplicas must not be above maxReplicas"
type Horizontal struct {
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`

	// TargetCPUUtilization is a percentage of the request. It is 90 where no target and no metric is given.
	// +kubebuilder:validation:Minimum=1
	TargetCPUUtilization *int32 `json:"targetCPUUtilization,omitempty"`

	// TargetMemoryUtilization is a percentage of the request.
	// +kubebuilder:validation:Minimum=1
	TargetMemoryUtilization *int32 `json:"targetMemoryUtilization,omitempty"`

	// Metrics are further metrics, as in autoscaling/v2.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Metrics []autoscalingv2.MetricSpec `json:"metrics,omitempty"`

	// Behavior is as in autoscaling/v2.
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}
