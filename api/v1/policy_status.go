package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionShrinksAllowed is false while a policy lets no shrink start: outside its windows, in a freeze, or after too many rollbacks.
const ConditionShrinksAllowed = "ShrinksAllowed"

// SizingPolicyStatus is how far a policy has come with its workloads.
type SizingPolicyStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// +optional
	Workloads WorkloadCounts `json:"workloads"`

	// Held names the first few workloads that are held, those that want attention first.
	// +listType=atomic
	Held []HeldWorkload `json:"held,omitempty"`

	// NextWindow is when this policy's windows and freezes next allow a shrink. It is absent while they do.
	NextWindow *metav1.Time `json:"nextWindow,omitempty"`

	Waves WavesStatus `json:"waves,omitempty,omitzero"`
}

// WorkloadCounts count a policy's workloads. Each that is selected is in one of the other counts.
type WorkloadCounts struct {
	Selected int32 `json:"selected"`
	// Guarded are sized by something else, or by nothing.
	Guarded int32 `json:"guarded"`
	// Learning have too little history to shrink.
	Learning int32 `json:"learning"`
	// Recommended have a recommendation, which mode Recommend doesn't apply.
	Recommended int32 `json:"recommended"`
	// Waiting have a change ahead that waits for a wave, a window or a person.
	Waiting  int32 `json:"waiting"`
	Changing int32 `json:"changing"`
	UpToDate int32 `json:"upToDate"`
	// Held are kept from their size by anything else.
	Held int32 `json:"held"`
}

// HeldWorkload is a workload with the first of its holds.
type HeldWorkload struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`

	Hold `json:",inline"`
}

// WavesStatus is how widely a policy shrinks.
type WavesStatus struct {
	// Width is how many workloads may be on trial at once.
	Width int32 `json:"width,omitempty"`
	// OnTrial are shrinking for the first time under this policy.
	OnTrial int32 `json:"onTrial,omitempty"`
	// AwaitingNewPod have a smaller size that no running pod can try, and Stalled a trial that makes no headway.
	AwaitingNewPod int32 `json:"awaitingNewPod,omitempty"`
	Stalled        int32 `json:"stalled,omitempty"`
	// Proven have shrunk to their size, and stayed healthy.
	Proven int32 `json:"proven,omitempty"`
	// RolledBack had a shrink taken back in the last 24 hours, and since the policy was resumed.
	RolledBack int32 `json:"rolledBack,omitempty"`

	// Stopped says why the policy starts no shrink until a person resumes it.
	Stopped string `json:"stopped,omitempty"`
	// ResumedAt is when snug saw the annotation snug.dev/resume take the value in ResumedWith.
	ResumedAt   *metav1.Time `json:"resumedAt,omitempty"`
	ResumedWith string       `json:"resumedWith,omitempty"`
}
