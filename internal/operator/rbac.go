package operator

// Custom owners of pods are absent on purpose: sizing needs no access to them.
//
// +kubebuilder:rbac:groups="",resources=pods;nodes;namespaces;limitranges;resourcequotas;replicationcontrollers,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets;replicasets,verbs=list;watch
// +kubebuilder:rbac:groups=batch,resources=cronjobs;jobs,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get
// +kubebuilder:rbac:groups=metrics.k8s.io,resources=pods,verbs=list
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=cluster-autoscaler-status,verbs=get
//
// +kubebuilder:rbac:groups="",resources=pods/resize,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=snug,verbs=get;create;patch
//
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=list;watch;create;patch;update;delete
// +kubebuilder:rbac:groups=keda.sh,resources=scaledobjects,verbs=list;watch
//
// +kubebuilder:rbac:groups=snug.dev,resources=autoscalers,verbs=list;watch
// +kubebuilder:rbac:groups=snug.dev,resources=autoscalers/status,verbs=update
// +kubebuilder:rbac:groups=autoscaling.k8s.io,resources=verticalpodautoscalers,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:groups=autoscaling.k8s.io,resources=verticalpodautoscalers/status,verbs=update
// +kubebuilder:rbac:groups=autoscaling.k8s.io,resources=verticalpodautoscalercheckpoints,verbs=list
//
// +kubebuilder:rbac:namespace=snug-system,groups=snug.dev,resources=workloadrecords,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:namespace=snug-system,groups="",resources=configmaps,verbs=list;watch
// +kubebuilder:rbac:namespace=snug-system,groups="",resources=secrets,verbs=get;create;update
// +kubebuilder:rbac:namespace=snug-system,groups=coordination.k8s.io,resources=leases,verbs=get;create;update
