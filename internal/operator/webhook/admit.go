package webhook

import (
	"net/http"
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
	operations := w.Sizer.Size(in.Context(), request.pod())
	result = unchanged
	if len(operations) > 0 {
		result = sized
	}
	allow(out, request.UID, operations)
}
