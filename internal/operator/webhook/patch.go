package webhook

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/go-openapi/jsonpointer"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Patch is a JSON patch.
type Patch []jsonpatch.Operation

func (p *Patch) addObject(path string) {
	*p = append(*p, jsonpatch.NewOperation("add", path, struct{}{}))
}

func (p *Patch) set(path, text string) { *p = append(*p, jsonpatch.NewOperation("add", path, text)) }

func (p *Patch) remove(path string) { *p = append(*p, jsonpatch.NewOperation("remove", path, nil)) }

// child is the path of a key that may have a slash in it.
func child(path, key string) string { return path + "/" + jsonpointer.Escape(key) }

// validPatch falls back on the template's values, and then on the pod as it came, if the API server would refuse the result.
func validPatch(pod *corev1.Pod, model *workload.Pod, admitted map[string]workload.Admission) Patch {
	for _, admitted := range [...]map[string]workload.Admission{admitted, nil} {
		if p, result := patchOf(pod, model, admitted); len(p) == 0 || workload.ValidResources(result) {
			return p
		}
	}
	return nil
}

// patchOf touches nothing but the values that change, and the annotation. It also returns the resources that result.
func patchOf(pod *corev1.Pod, model *workload.Pod, admitted map[string]workload.Admission) (p Patch, result *corev1.Pod) {
	result = &corev1.Pod{Spec: corev1.PodSpec{
		Resources: pod.Spec.Resources, InitContainers: slices.Clone(pod.Spec.InitContainers), Containers: slices.Clone(pod.Spec.Containers),
	}}
	for i, c := range model.Containers {
		size := c.Original
		if admission, sized := admitted[c.Name]; sized {
			size = admission.Start()
		}
		if size == c.Spec {
			continue
		}
		list, containers := "initContainers", result.Spec.InitContainers
		if c.Role == workload.Regular {
			list, containers, i = "containers", result.Spec.Containers, i-len(pod.Spec.InitContainers)
		}
		path, resources := "/spec/"+list+"/"+strconv.Itoa(i)+"/resources", &containers[i].Resources
		if len(resources.Requests)+len(resources.Limits)+len(resources.Claims) == 0 {
			p.addObject(path)
		}
		resources.Limits = p.changeAmounts(path+"/limits", resources.Limits, c.Spec.Limit, size.Limit, compute.Amounts{})
		resources.Requests = p.changeAmounts(path+"/requests", resources.Requests, c.Spec.Request, size.Request, size.Limit)
	}
	p.annotate(pod.Annotations, admitted)
	return p, result
}

// changeAmounts returns the changed list. A zero is spelt out where the server would put a default in its place.
func (p *Patch) changeAmounts(path string, present corev1.ResourceList, from, to, defaults compute.Amounts) corev1.ResourceList {
	if len(present) == 0 && from != to {
		p.addObject(path)
	}
	list := corev1.ResourceList{}
	maps.Copy(list, present)
	for _, r := range compute.Resources() {
		switch {
		case to[r] == from[r]:
		case to[r] == 0 && defaults[r] == 0:
			p.remove(path + "/" + r.String())
			delete(list, r.Name())
		default:
			p.set(path+"/"+r.String(), r.Format(to[r]))
			list[r.Name()] = r.Quantity(to[r])
		}
	}
	return list
}

func (p *Patch) annotate(present map[string]string, admitted map[string]workload.Admission) {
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
	// The same admission must be the same text, since the webhook may be called twice. Marshal sorts the keys.
	if encoded, _ := json.Marshal(admitted); string(encoded) != was { // plain data always encodes
		p.set(path, string(encoded))
	}
}
