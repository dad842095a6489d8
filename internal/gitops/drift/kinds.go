package drift

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/gitops/crd"
	"github.com/snug-k8s/snug/internal/model/untyped"
)

// A kind is what the cluster and the manifests know about one.
type kind struct {
	// mapping is nil for a kind that the cluster doesn't have. Its version may not be the one that was asked for.
	mapping *meta.RESTMapping
	// definition is nil only if there is neither a mapping nor a CRD in the manifests.
	definition *definition
	// upgraded is true where the manifests change the CRD, so that the server would judge by the wrong one.
	upgraded bool
}

func (c *Cluster) kindOf(ctx context.Context, gvk schema.GroupVersionKind) (k kind, err error) {
	if k, known := c.kinds[gvk]; known {
		return k, nil
	}
	k.mapping, err = c.api.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if meta.IsNoMatchError(err) {
		k.mapping, err = c.api.RESTMapper().RESTMapping(gvk.GroupKind())
	}
	compared := gvk
	switch {
	case meta.IsNoMatchError(err):
	case err != nil:
		return k, err
	default:
		if k.definition, err = c.define(ctx, k.mapping); err != nil {
			return k, fmt.Errorf("reading the schema of %s: %w", gvk.Kind, err)
		}
		// Only a CRD without a conversion webhook has the same fields in every version.
		conversion := k.definition.Spec.Conversion
		if served := k.mapping.GroupVersionKind; served != gvk && (conversion == nil || conversion.Strategy != apiextensionsv1.NoneConverter) {
			return k, fmt.Errorf("the cluster doesn't serve %s, and snug can't convert it: write it as %s", gvk.GroupVersion(), served.GroupVersion())
		}
		compared = k.mapping.GroupVersionKind
	}
	if written := c.writtenDefinition(compared); written != nil {
		k.upgraded = k.definition == nil || !equality.Semantic.DeepEqual(written.Spec.Versions, k.definition.Spec.Versions)
		k.definition = written
	}
	c.kinds[gvk] = k
	return k, nil
}

func (c *Cluster) addWrittenCRD(o *unstructured.Unstructured) {
	if crd.Is(o) {
		defined := schema.GroupKind{Group: untyped.Text(o.Object, "spec", "group"), Kind: untyped.Text(o.Object, "spec", "names", "kind")}
		c.writtenCRDs[defined] = append(c.writtenCRDs[defined], o)
	}
}

func (c *Cluster) writtenDefinition(gvk schema.GroupVersionKind) *definition {
	for _, o := range c.writtenCRDs[gvk.GroupKind()] {
		if d, err := crd.Parse(o); err == nil && versionIn(d, gvk.Version).Served {
			return d
		}
	}
	return nil
}

// define reads a kind's CRD. Where there is none, or the user may not read it, the server's OpenAPI serves.
func (c *Cluster) define(ctx context.Context, mapping *meta.RESTMapping) (*definition, error) {
	gvk := mapping.GroupVersionKind
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if strings.Contains(gvk.Group, ".") && c.api.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, live) == nil {
		return crd.Parse(live)
	}
	paths, err := c.schemas.Paths()
	if err != nil {
		return nil, err
	}
	prefix := "apis"
	if gvk.Group == "" {
		prefix = "api"
	}
	var doc openAPI
	if published, ok := paths[path.Join(prefix, gvk.Group, gvk.Version)]; ok {
		data, err := published.Schema(runtime.ContentTypeJSON)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &doc); err != nil {
			return nil, err
		}
	}
	return doc.define(gvk)
}
