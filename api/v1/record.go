package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// WorkloadRecord is snug's memory of one workload, kept in the state namespace. Only snug writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=In,type=string,JSONPath=`.workload.namespace`
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.workload.kind`
// +kubebuilder:printcolumn:name=Workload,type=string,JSONPath=`.workload.name`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type WorkloadRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Format is the version of State and Histories. A record in a newer format is left as it is.
	Format int32 `json:"format"`

	Workload WorkloadRef `json:"workload"`

	// State holds the recommendations, the applied target and the last step.
	// +kubebuilder:pruning:PreserveUnknownFields
	State runtime.RawExtension `json:"state,omitempty,omitzero"`

	// Histories holds each container's encoded usage history.
	Histories map[string][]byte `json:"histories,omitempty"`
}

// WorkloadRef is a workload's identity.
type WorkloadRef struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// WorkloadRecordList is a list of WorkloadRecords.
//
// +kubebuilder:object:root=true
type WorkloadRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkloadRecord `json:"items"`
}
