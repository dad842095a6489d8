package webhook

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/workload"
)

// patch is a JSON patch.
type patch []operation

type operation struct {
	Op    string         `json:"op"`
	Path  string         `json:"path"`
	Value jsontext.Value `json:"value,omitzero"`
}

func (p *patch) addObject(path string) { *p = append(*p, operation{"add", path, jsontext.Value("{}")}) }
func (p *patch) remove(path string)    { *p = append(*p, operation{Op: "remove", Path: path}) }

func (p *patch) set(path, text string) {
	quoted, _ := jsontext.AppendQuote(nil, text) // fails only for text that is not UTF-8
	*p = append(*p, operation{"add", path, quoted})
}

// child is the path of a key that may have a slash in it.
func child(path, key string) string { return string(jsontext.Pointer(path).AppendToken(key)) }

// patchOf touches nothing but the values that change, and the annotation.
func patchOf(pod *corev1.Pod, model *workload.Pod, admitted map[string]workload.Admission) (p patch) {
	for i, c := range model.Containers {
		size := c.Original
		if admission, sized := admitted[c.Name]; sized {
			size = admission.Start()
		}
		if size == c.Spec {
			continue
		}
		list, containers := "initContainers", pod.Spec.InitContainers
		if c.Role == workload.Regular {
			list, containers, i = "containers", pod.Spec.Containers, i-len(pod.Spec.InitContainers)
		}
		path, present := "/spec/"+list+"/"+strconv.Itoa(i)+"/resources", &containers[i].Resources
		if len(present.Requests)+len(present.Limits)+len(present.Claims) == 0 {
			p.addObject(path)
		}
		p.changeAmounts(path+"/requests", present.Requests, c.Spec.Request, size.Request)
		p.changeAmounts(path+"/limits", present.Limits, c.Spec.Limit, size.Limit)
	}
	p.annotate(pod.Annotations, admitted)
	return p
}

func (p *patch) changeAmounts(path string, present corev1.ResourceList, from, to compute.Amounts) {
	if len(present) == 0 && from != to {
		p.addObject(path)
	}
	for _, r := range compute.Resources() {
		switch to[r] {
		case from[r]:
		case 0:
			p.remove(path + "/" + r.String())
		default:
			p.set(path+"/"+r.String(), r.Format(to[r]))
		}
	}
}

func (p *patch) annotate(present map[string]string, admitted map[string]workload.Admission) {
	const annotations = "/metadata/annotations"
	path := child(annotations, workload.AdmittedAnnotation)
	was, annotated := present[workload.AdmittedAnnotation]
	if len(admitted) == 0 {
		if annotated {
			p.remove(path)
		}
		return
	}
	if len(present) == 0 {
		p.addObject(annotations)
	}
	// The same admission must be the same text, since the webhook may be called twice.
	if encoded, _ := json.Marshal(admitted, json.Deterministic(true)); string(encoded) != was { // plain data always encodes
		p.set(path, string(encoded))
	}
}
