package crd

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// upgrade is a change from a live CRD to a wanted one.
type upgrade struct{ live, wanted *definition }

// dropped lists the versions that objects may be stored in, and that the wanted CRD lacks.
func (u upgrade) dropped() []string {
	return slices.DeleteFunc(slices.Clone(u.live.Status.StoredVersions), func(name string) bool { return VersionOf(u.wanted, name) != nil })
}

// retiresWebhook reports that the conversion webhook goes, while objects may be stored in a version that needs it.
func (u upgrade) retiresWebhook() bool {
	storage := storageVersion(u.wanted)
	return webhookOf(u.live) != nil && webhookOf(u.wanted) == nil && VersionOf(u.live, storage) != nil &&
		!slices.Equal(u.live.Status.StoredVersions, []string{storage})
}

// views lists the versions to read objects in. The stored ones show the most, and need no webhook.
func (u upgrade) views() []string {
	storage := storageVersion(u.wanted)
	if u.retiresWebhook() && Serves(u.live, storage) {
		return []string{storage}
	}
	views := slices.DeleteFunc(slices.Clone(u.live.Status.StoredVersions), func(name string) bool { return !Serves(u.live, name) })
	for _, v := range u.live.Spec.Versions {
		// What a webhook makes of a field shows only in the version that it converts to.
		next := VersionOf(u.wanted, v.Name)
		changesBehindWebhook := webhookOf(u.live) != nil && next != nil && !same(schemaOf(&v), schemaOf(next))
		if v.Served && (len(views) == 0 || changesBehindWebhook && !slices.Contains(views, v.Name)) {
			views = append(views, v.Name)
		}
	}
	return views
}

// sieves returns the changed schemas that an object, as seen in one version, will have to pass.
func (u upgrade) sieves(view string) (sieves []sieve, _ error) {
	// Only a webhook knows what becomes of a field in another version.
	relabelled := webhookOf(u.wanted) == nil && (webhookOf(u.live) == nil || VersionOf(u.live, storageVersion(u.wanted)) == nil)
	for _, v := range u.wanted.Spec.Versions {
		old := VersionOf(u.live, v.Name)
		movesHere := v.Storage && v.Name != view && (storageVersion(u.live) != v.Name || slices.Contains(u.dropped(), view))
		inUse := old != nil && (v.Served || slices.Contains(u.live.Status.StoredVersions, v.Name))
		changed := u.live.Spec.PreserveUnknownFields || !same(schemaOf(old), schemaOf(&v))
		// Once the webhook goes, clients of this version read and write what is stored as it is.
		unhooked := webhookOf(u.live) != nil && webhookOf(u.wanted) == nil && v.Served && v.Name != view && view == storageVersion(u.wanted)
		if !unhooked && (v.Name != view && !relabelled || !movesHere && (!inUse || !changed)) {
			continue
		}
		s, err := newSieve(schemaOf(&v), v.Storage)
		if err == nil && !movesHere && !unhooked {
			s.before, err = pruningSchema(u.live, v.Name)
		}
		if err != nil {
			return nil, err
		}
		sieves = append(sieves, s)
	}
	return sieves, nil
}

// sieve is one version's new schema.
type sieve struct {
	// What before prunes is out of the version's reach already, so it is no loss.
	before, after *schema.Structural
	// validate is set for the storage version.
	validate func(context.Context, map[string]any) field.ErrorList
}

func newSieve(root *node, storage bool) (s sieve, _ error) {
	internal, err := internalSchema(root)
	if err != nil {
		return s, err
	}
	if s.after, err = schema.NewStructural(internal); err != nil || !storage {
		return s, err
	}
	values, _, err := validation.NewSchemaValidator(internal)
	rules := cel.NewValidator(s.after, true, celconfig.PerCallLimit)
	s.validate = func(ctx context.Context, object map[string]any) field.ErrorList {
		defaulting.PruneNonNullableNullsWithoutDefaults(object, s.after)
		defaulting.Default(object, s.after)
		problems := validation.ValidateCustomResource(nil, object, values)
		// Rules assume values of the right types.
		if len(problems) == 0 {
			problems, _ = rules.Validate(ctx, nil, s.after, object, nil, celconfig.RuntimeCELCostBudget)
		}
		return problems
	}
	return s, err
}

// impact is what an upgrade does to the stored objects.
type impact struct {
	// lost is by field, and invalid by the rule that is broken.
	lost, invalid tally
	// The rest are by field manager and version: one that goes now, is gone already, or stops being served.
	orphaned, stale, unserved tally
	index                     *regexp.Regexp
}

func newImpact() impact {
	return impact{tally{}, tally{}, tally{}, tally{}, tally{}, regexp.MustCompile(`\[\d+\]`)}
}

func (m impact) add(ctx context.Context, u upgrade, sieves []sieve, object *unstructured.Unstructured) {
	name := nameOf(object)
	for _, s := range sieves {
		rest := object.DeepCopy()
		prune(rest, s.before)
		for _, path := range prune(rest, s.after) {
			m.lost.add(m.index.ReplaceAllString(path, "[]"), name)
		}
		if s.validate != nil {
			for _, problem := range s.validate(ctx, rest.Object) {
				m.invalid.add(m.index.ReplaceAllString(brief(problem), "[]"), name)
			}
		}
	}
	for _, entry := range object.GetManagedFields() {
		version := versionName(entry.APIVersion)
		writer := fmt.Sprintf("%s, by %s", version, entry.Manager)
		switch {
		case VersionOf(u.wanted, version) == nil && VersionOf(u.live, version) != nil:
			m.orphaned.add(writer, name)
		case VersionOf(u.wanted, version) == nil:
			m.stale.add(writer, name)
		case Serves(u.live, version) && !Serves(u.wanted, version):
			m.unserved.add(writer, name)
		}
	}
}
