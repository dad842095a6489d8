package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// maxRequestBytes is twice what the API server stores of one object.
const maxRequestBytes = 3 << 20

// request is the part of an AdmissionRequest that sizing reads. Declaring the pod here decodes it
// in the same pass as its envelope, and the ignored fields, which are most of a pod, not at all.
// That and json/v2 matter because every pod's creation waits on the answer.
type request struct {
	UID             types.UID `json:"uid"`
	Namespace       string    `json:"namespace"`
	Kind            ignored   `json:"kind"`
	Resource        ignored   `json:"resource"`
	RequestKind     ignored   `json:"requestKind"`
	RequestResource ignored   `json:"requestResource"`
	UserInfo        ignored   `json:"userInfo"`
	Options         ignored   `json:"options"`
	Object          struct {
		Metadata struct {
			metav1.ObjectMeta
			ManagedFields ignored `json:"managedFields"`
		} `json:"metadata"`
		Spec struct {
			corev1.PodSpec
			InitContainers []container `json:"initContainers"`
			Containers     []container `json:"containers"`
			Security       ignored     `json:"securityContext"`
			Volumes        ignored     `json:"volumes"`
			Affinity       ignored     `json:"affinity"`
			Tolerations    ignored     `json:"tolerations"`
			Spread         ignored     `json:"topologySpreadConstraints"`
		} `json:"spec"`
	} `json:"object"`
}

type container struct {
	corev1.Container
	Env       []variable `json:"env"`
	Ports     ignored    `json:"ports"`
	Mounts    ignored    `json:"volumeMounts"`
	Liveness  ignored    `json:"livenessProbe"`
	Readiness ignored    `json:"readinessProbe"`
	Startup   ignored    `json:"startupProbe"`
	Security  ignored    `json:"securityContext"`
}

// variable tells only whether its value comes from elsewhere.
type variable struct {
	Name      string   `json:"name"`
	Value     string   `json:"value"`
	ValueFrom *ignored `json:"valueFrom"`
}

type ignored struct{}

func (*ignored) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	_, err := in.ReadValue() // faster than SkipValue, which goes token by token
	return err
}

func (r *request) pod() *corev1.Pod {
	plain := func(all []container) []corev1.Container {
		containers := make([]corev1.Container, len(all))
		for i := range all {
			containers[i] = all[i].Container
			containers[i].Env = make([]corev1.EnvVar, len(all[i].Env))
			for j, v := range all[i].Env {
				containers[i].Env[j] = (corev1.EnvVar{Name: v.Name, Value: v.Value})
				if v.ValueFrom != nil {
					containers[i].Env[j].ValueFrom = &corev1.EnvVarSource{}
				}
			}
		}
		return containers
	}
	spec := &r.Object.Spec
	pod := &corev1.Pod{ObjectMeta: r.Object.Metadata.ObjectMeta, Spec: spec.PodSpec}
	pod.Namespace, pod.Spec.InitContainers, pod.Spec.Containers = r.Namespace, plain(spec.InitContainers), plain(spec.Containers)
	return pod
}

// readRequest returns what it could read, even with an error.
func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	var review struct {
		Request request `json:"request"`
	}
	// Decoding from one buffer is faster than from a stream.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxRequestBytes)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err == nil {
		// The API server sends no name twice, and looking for one is slow.
		err = json.Unmarshal(body.Bytes(), &review, jsontext.AllowDuplicateNames(true))
	}
	if err == nil && review.Request.UID == "" {
		err = errors.New("request.uid is missing")
	}
	return &review.Request, err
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
	_ = json.MarshalWrite(w, &admissionv1.AdmissionReview{ // the caller has gone
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: response,
	})
}
