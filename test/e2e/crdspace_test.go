package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/snug-k8s/snug/internal/gitops/crd"
)

// crdSpace is a namespace with an API group of its own.
type crdSpace struct{ *space }

func (s crdSpace) widgetsName() string { return "widgets." + s.name + ".example.com" }

func (s crdSpace) widgets(versions ...string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [%s]`, s.widgetsName(), s.name, strings.Join(versions, ", "))
}

func crdVersion(name string, storage bool, specProperties string) string {
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}",
		name, storage, specProperties)
}

func (s crdSpace) widget(version, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s.example.com/%s, kind: Widget, metadata: {name: %s}, spec: {%s}}", s.name, version, name, spec)
}

func (s crdSpace) object(manifest string) *unstructured.Unstructured {
	s.t.Helper()
	o := &unstructured.Unstructured{}
	must(s.t, yaml.Unmarshal([]byte(manifest), o))
	if !crd.Is(o) {
		o.SetNamespace(s.name)
	}
	return o
}

// create does as kubectl create, once the server knows the kind.
func (s crdSpace) create(manifest string) *unstructured.Unstructured {
	s.t.Helper()
	o := s.object(manifest)
	eventually(s.t, func() error { return s.Client.Create(s.t.Context(), o, client.FieldOwner("kubectl-create")) })
	return o
}

func (s crdSpace) live(name string) *apiextensionsv1.CustomResourceDefinition {
	s.t.Helper()
	o := s.object(s.widgets())
	must(s.t, s.Client.Get(s.t.Context(), client.ObjectKey{Name: name}, o))
	definition, err := crd.Parse(o)
	must(s.t, err)
	return definition
}

func (s crdSpace) awaitSpec(o *unstructured.Unstructured, spec string) {
	s.t.Helper()
	want := s.object(s.widget("v1", "want", spec)).Object["spec"]
	eventually(s.t, func() error {
		if err := s.get(o.GetName(), o); err != nil {
			return err
		}
		return expect(cmp.Equal(want, o.Object["spec"]), "the spec of %s is %v, want %v", o.GetName(), o.Object["spec"], want)
	})
}

func (s crdSpace) applyBundle(bundle string, flags []string) (string, error) {
	file := filepath.Join(s.t.TempDir(), "crds.yaml")
	must(s.t, os.WriteFile(file, []byte(bundle), 0o600))
	return s.try(s.t, append([]string{"crd", "apply", "-f", file}, flags...)...)
}

func (s crdSpace) succeeds(bundle string, flags []string, phrases ...string) {
	s.t.Helper()
	output, err := s.applyBundle(bundle, flags)
	must(s.t, expect(err == nil, "%v\n%s", err, output))
	s.says(output, phrases...)
}

func (s crdSpace) fails(bundle string, flags []string, phrases ...string) {
	s.t.Helper()
	output, err := s.applyBundle(bundle, flags)
	must(s.t, expect(err != nil, "it was not refused:\n%s", output))
	s.says(output, phrases...)
}

func (s crdSpace) says(output string, phrases ...string) {
	s.t.Helper()
	s.t.Log(output)
	for _, phrase := range phrases {
		must(s.t, expect(strings.Contains(output, phrase), "the output lacks %q", phrase))
	}
}

func (s crdSpace) equal(want, got any) {
	s.t.Helper()
	must(s.t, expect(cmp.Equal(want, got), "got %v, want %v", got, want))
}
