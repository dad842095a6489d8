package operator

import (
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// events tells people what happened, in the log and, unless this is a dry run, as Kubernetes events.
type events struct {
	log      logr.Logger
	recorder record.EventRecorder
	stop     func()
}

func newEvents(config *rest.Config, scheme *runtime.Scheme, options Options) (*events, error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// The default filter would let a workload's resizes crowd out its warnings.
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
	if !options.DryRun {
		broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	}
	return &events{options.Log, broadcaster.NewRecorder(scheme, corev1.EventSource{Component: "snug"}), broadcaster.Shutdown}, nil
}

// onBinding does nothing for a workload that no one asked snug to size.
func (e *events) onBinding(binding *kube.Binding, w *kube.Workload, eventType, reason, message string) {
	if binding == nil {
		return
	}
	e.log.Info(message, "reason", reason, "namespace", w.Namespace, "workload", w.String())
	e.recorder.Event(binding.Object, eventType, reason, w.String()+": "+message)
}

func (e *events) onPod(binding *kube.Binding, w *kube.Workload, pod *workload.Pod, verb, how, changes string) {
	message := fmt.Sprintf("%s pod %s %s", verb, pod.Name, how)
	if changes != "" {
		message += " (" + changes + ")"
	}
	e.recorder.Event(&corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: w.Namespace, Name: pod.Name, UID: pod.UID}, corev1.EventTypeNormal, verb, message)
	e.onBinding(binding, w, corev1.EventTypeNormal, verb, message)
}

func (e *events) onWorkload(w *kube.Workload, reason, message string) {
	e.log.Info(message, "reason", reason, "namespace", w.Namespace, "workload", w.String())
	e.recorder.Event(&corev1.ObjectReference{APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, UID: w.UID}, corev1.EventTypeWarning, reason, message)
}
