package webhook

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
)

// maxRequestBytes is twice what the API server stores of one object.
const maxRequestBytes = 3 << 20

// request is an AdmissionRequest with its object decoded.
type request struct {
	admissionv1.AdmissionRequest
	object corev1.Pod
}

func (r *request) pod() *corev1.Pod { return &r.object }

// readRequest returns what it could read, even with an error.
func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	read := &request{}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		return read, err
	}
	if err := json.Unmarshal(body, &admissionv1.AdmissionReview{Request: &read.AdmissionRequest}); err != nil {
		return read, err
	}
	if read.UID == "" {
		return read, errors.New("request.uid is missing")
	}
	if read.Object.Raw != nil {
		err = json.Unmarshal(read.Object.Raw, &read.object)
	}
	// A new pod may leave its namespace to the request.
	read.object.Namespace = read.Namespace
	return read, err
}

// refuse answers a request that can't be read with an HTTP error, on which the API server lets the pod in.
func refuse(w http.ResponseWriter, cause error) {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](cause); tooLarge {
		http.Error(w, fmt.Sprintf("the request is over %d MiB", maxRequestBytes>>20), http.StatusRequestEntityTooLarge)
		return
	}
	http.Error(w, fmt.Sprintf("this is not an AdmissionReview: %.200v", cause), http.StatusBadRequest)
}

// allow is the only verdict that the webhook has.
func allow(w http.ResponseWriter, uid types.UID, changes Patch) {
	response := &admissionv1.AdmissionResponse{UID: uid, Allowed: true}
	if len(changes) > 0 {
		response.Patch, _ = json.Marshal(changes) // plain data always encodes
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(&admissionv1.AdmissionReview{ // the caller has gone
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: response,
	})
}
