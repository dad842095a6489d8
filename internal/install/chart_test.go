package install

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

const chartFolder = "../../deploy/snug"

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// helm runs the one that make helm got, or else the one on the PATH.
func helm(t *testing.T, args ...string) ([]byte, error) {
	cached, _ := exec.LookPath("../../.cache/helm/helm")
	program, err := exec.LookPath(cmp.Or(cached, "helm"))
	if err != nil {
		t.Skip("there is no Helm: put one on the PATH, or install micromamba and run make helm")
	}
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
	return command.CombinedOutput()
}

func byName(objects []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		named[object.GetKind()+"/"+object.GetName()] = object
	}
	return named
}

func TestHelmRendersTheSame(t *testing.T) {
	everything, err := os.ReadFile("testdata/everything.yaml")
	must(t, err)
	possible, err := everyPart("123")
	must(t, err)
	for name, file := range map[string]string{
		"defaults":       "image: example.com/snug:v1",
		"recommend only": "{image: example.com/snug:v1, recommendOnly: true, dashboard: {enabled: true}, alerts: {enabled: true}}",
		"as Windows":     "\ufeffimage: example.com/snug:v1\r\nresources: null\r\n",
		"everything":     string(everything),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "values.yaml")
			must(t, os.WriteFile(path, []byte(file), 0o600))
			if output, err := helm(t, "lint", "--strict", chartFolder, "--values", path); err != nil {
				t.Errorf("helm lint: %v\n%s", err, output)
			}
			output, err := helm(t, "template", "any-name", chartFolder, "--include-crds", "--kube-version=1.30.0", "--namespace=123", "--values", path)
			if err != nil {
				t.Fatalf("helm template: %v\n%s", err, output)
			}
			want, err := decode(output)
			must(t, err)

			values, err := Values{}.WithFile([]byte(file))
			must(t, err)
			parts, err := Render("123", values)
			must(t, err)
			foundation, err := Foundation("123")
			must(t, err)
			// Helm leaves the namespace to --create-namespace.
			if diff := gocmp.Diff(byName(want), byName(append(foundation[1:], parts...))); diff != "" {
				t.Errorf("-helm +snug:\n%s", diff)
			}
			for name := range byName(parts) {
				if byName(possible)[name] == nil {
					t.Errorf("an upgrade or an uninstall would leave %s behind", name)
				}
			}
		})
	}
}

func TestHelmAsksForAnImage(t *testing.T) {
	if output, err := helm(t, "lint", chartFolder); err != nil {
		t.Errorf("helm lint: %v\n%s", err, output)
	}
	if output, err := helm(t, "template", chartFolder, "--kube-version=1.30.0"); err == nil || !bytes.Contains(output, []byte("make image")) {
		t.Errorf("helm template said: %s", output)
	}
}

func TestHelmKeepsACredentialOutOfTheArguments(t *testing.T) {
	for args, refused := range map[string]bool{
		"--prometheus-auth-header,Bearer swordfish": true,
		"-H,Authorization: Bearer swordfish":        true,
		"-p,https://app:swordfish@example.com":      true,
		"--prometheus-auth-header=Bearer $(TOKEN)":  false,
	} {
		output, err := helm(t, "template", chartFolder, "--kube-version=1.30.0", "--set=image=snug,args={"+args+"}")
		if (err != nil) != refused || bytes.Contains(output, []byte("swordfish")) {
			t.Errorf("%s: %v\n%s", args, err, output)
		}
	}
}

func TestAnArgumentStaysText(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"\n---\nkind: Secret", "a: b", "{{ .Values }}", `"`, `\`, "# no", "no", "1e3", "<no value>"})
	rapid.Check(t, func(t *rapid.T) {
		arg := rapid.OneOf(tricky, rapid.String()).Draw(t, "arg")
		parts, err := Render("snug-system", Values{}.With(Settings{Image: NoImage, Args: []string{arg}}))
		must(t, err)
		var operator appsv1.Deployment
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(byName(parts)["Deployment/snug"].Object, &operator))
		if got := operator.Spec.Template.Spec.Containers[0].Args[1]; got != arg {
			t.Errorf("%q became %q", arg, got)
		}
	})
}
