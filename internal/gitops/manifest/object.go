package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/snug-k8s/snug/internal/model/workload"
)

// Object is a Kubernetes object as kubectl would read it: in the API version that it was written in,
// and by the rules of YAML 1.1, where a bare Off is false.
type Object struct {
	*unstructured.Unstructured
	File string
	// Namespace is the object's own, or else the default one. The default is not written into the
	// object, since a file doesn't tell which kinds have no namespace.
	Namespace string

	at cursor
}

// Line is the line of the deepest node that exists on a path, whose list indexes are decimal. It is 0 for
// an object that came from no file.
func (o Object) Line(path ...string) int {
	if o.at.node == nil {
		return 0
	}
	c := o.at
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(c.items()) {
			c = c.items()[i]
		} else {
			c = c.key(step)
		}
	}
	if c.owner == nil {
		return c.node.Line
	}
	return c.owner.Line
}

// Objects gives the objects in the order of their files, with Lists unpacked.
func (s *Set) Objects() []Object {
	objects := make([]Object, len(s.objects))
	for i, o := range s.objects {
		objects[i] = Object{o.content, o.file.name, o.Namespace, o.cursor}
	}
	return objects
}

// object is a Kubernetes object in a file.
type object struct {
	workload.Ref
	cursor
	content *unstructured.Unstructured
}

// objects also gives the line of each document that has a kind or an apiVersion, yet is no object.
func (f *file) objects() (objects []object, incomplete []int, _ error) {
	for i, source := range f.sources {
		root := f.root(i)
		meant := root.key("kind").exists() || root.key("apiVersion").exists()
		value, err := valueOf(source)
		if err != nil && meant {
			// What follows would be the value, which may be a Secret's.
			cause, _, _ := strings.Cut(err.Error(), ", key: ")
			return nil, nil, f.errorAt(root.node.Line, fmt.Errorf("kubectl can't read this document: %s; correct it", cause))
		}
		found := objectsAt(root, value, "", "")
		objects = append(objects, found...)
		if len(found) == 0 && meant {
			incomplete = append(incomplete, root.node.Line)
		}
	}
	return objects, incomplete, nil
}

// valueOf uses kubectl's own parser. The one that knows the lines speaks YAML 1.2.
// JSON can't go the same way, since neither parser has all its escapes, and kubectl's decoder
// for both takes no document that starts on its --- line. A test shows each.
func valueOf(document string) (value any, err error) {
	data := []byte(document)
	if !json.Valid(data) {
		if data, err = yaml.YAMLToJSON(data); err != nil {
			return nil, err
		}
	}
	err = kubejson.Unmarshal(data, &value)
	return value, err
}

// objectsAt takes the apiVersion and kind that a typed list, such as DeploymentList, implies for its items.
func objectsAt(c cursor, value any, apiVersion, kind string) []object {
	var objects []object
	switch value := value.(type) {
	case []any:
		for i, item := range c.items()[:min(len(value), len(c.items()))] {
			objects = append(objects, objectsAt(item, value[i], apiVersion, kind)...)
		}
	case map[string]any:
		o := &unstructured.Unstructured{Object: value}
		apiVersion, kind = cmp.Or(o.GetAPIVersion(), apiVersion), cmp.Or(o.GetKind(), kind)
		if itemKind, isList := strings.CutSuffix(kind, "List"); isList && o.IsList() {
			return objectsAt(c.key("items"), value["items"], apiVersion, itemKind)
		}
		if apiVersion != "" && kind != "" && o.GetName() != "" {
			o.SetAPIVersion(apiVersion)
			o.SetKind(kind)
			objects = append(objects, object{workload.LenientRefTo(o.GetNamespace(), apiVersion, kind, o.GetName()), c, o})
		}
	}
	return objects
}
