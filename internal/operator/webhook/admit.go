package webhook

import (
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// The results of an admission, as counted. A pod is allowed in each.
const (
	sized     = "sized"
	unchanged = "unchanged"
	failed    = "error"
)

// admit allows every pod, and makes no API call. net/http answers a panic by hanging up, which also lets the pod in.
func (w *Webhook) admit(out http.ResponseWriter, in *http.Request) {
	result := failed
	defer func() { w.admissions.WithLabelValues(result).Inc() }()
	request, err := readRequest(out, in)
	if err != nil {
		w.Log.Error(err, "An admission request can't be read; its pod starts as its template says", "namespace", request.Namespace)
		refuse(out, err)
		return
	}
	operations := w.size(in.Context(), request.pod())
	result = unchanged
	if len(operations) > 0 {
		result = sized
	}
	allow(out, request.UID, operations)
}

func (w *Webhook) size(ctx context.Context, pod *corev1.Pod) patch {
	chain, err := w.resolve(ctx, pod)
	if err != nil {
		return nil
	}
	authority := w.View.Authority(chain, w.View.BindingsOn(chain), w.RecommenderName)
	if authority.Winner == nil || !authority.Winner.Acts() || authority.Halt != nil && !authority.Frozen {
		return nil
	}
	state := &plan.State{}
	if stored, exists := w.View.Stored(chain.Workload().Ref); exists && stored.Err == nil {
		state = &stored.Record.Plan
	} else if exists {
		return nil
	}
	model := workload.PodOf(pod)
	admitted := plan.Admit(model, &authority.Winner.Policy, state, w.View.Constraints(pod.Namespace, model), w.View.Facts().Server, w.Clock.Now())
	return validPatch(pod, model, admitted)
}

// A pod can arrive before the watch event for its ReplicaSet or Job does.
const (
	ownerWait = time.Second
	ownerPoll = 5 * time.Millisecond
)

func (w *Webhook) resolve(ctx context.Context, pod *corev1.Pod) (workload.Chain, error) {
	for start := w.Clock.Now(); ; {
		chain, err := w.View.Owners.Resolve(pod)
		waiting := errors.Is(err, workload.SkipOwnerNotSeen) || err == nil && chain.Links[0].BuiltIn() && chain.Links[0].Object == nil
		if !waiting || w.Clock.Since(start) >= ownerWait || len(w.View.Bindings(pod.Namespace)) == 0 {
			return chain, err
		}
		select {
		case <-ctx.Done():
			return chain, ctx.Err()
		case <-w.Clock.After(ownerPoll):
		}
	}
}
