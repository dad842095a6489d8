// Package v1 is the snug.dev API.
//
// +kubebuilder:object:generate=true
// +groupName=snug.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group.
const Group = "snug.dev"

// GroupVersion is snug.dev/v1.
func GroupVersion() schema.GroupVersion { return schema.GroupVersion{Group: Group, Version: "v1"} }

// AddToScheme registers the API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion(),
		&Autoscaler{}, &AutoscalerList{}, &WorkloadRecord{}, &WorkloadRecordList{},
		&SizingPolicy{}, &SizingPolicyList{}, &ClusterSizingPolicy{}, &ClusterSizingPolicyList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion())
	return nil
}
