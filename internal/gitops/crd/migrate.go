package crd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// probeField is in the schema of a bridge alone, so a server that checks its type has taken the bridge up.
	probeField = "snugMigrationProbe"
	// peerDelay is the time that Kubernetes itself gives a cluster's other API servers to see a CRD.
	peerDelay = 5 * time.Second
)

// bridge is the CRD that objects are rewritten under. It stores the wanted version, can still decode the old ones,
// and prunes nothing: storage may hold fields that the live schema hides, and a rewrite must not destroy them.
func (u upgrade) bridge() *definition {
	bridge := u.wanted.DeepCopy()
	if u.retiresWebhook() {
		bridge.Spec.Conversion = u.live.Spec.Conversion
	}
	for _, old := range u.live.DeepCopy().Spec.Versions {
		if VersionOf(bridge, old.Name) == nil {
			// Unserved, it can't get into managedFields again.
			old.Served, old.Storage = false, false
			(&repair{}).version(&old, place{})
			bridge.Spec.Versions = append(bridge.Spec.Versions, old)
		}
	}
	for _, v := range bridge.Spec.Versions {
		keepEveryField(schemaOf(&v))
	}
	storage := VersionOf(bridge, storageVersion(bridge))
	storage.Served = true
	setProperty(schemaOf(storage), probeField, node{Type: "boolean"})
	return bridge
}

// migrate rewrites every object in the wanted storage version, and only then says so in status.storedVersions.
// Each step can be repeated. It returns the live CRD as it leaves it.
func (u upgrade) migrate(ctx context.Context, api client.Client) (live *definition, rewritten int, _ error) {
	live, err := write(ctx, api, u.live, u.bridge())
	if err != nil {
		return nil, 0, err
	}
	if err := awaitBridge(ctx, api, live); err != nil {
		return nil, 0, err
	}
	storage := storageVersion(live)
	rewritten, err = writeEach(stored(ctx, api, live, storage), func(object *unstructured.Unstructured) error {
		return u.storeAgain(ctx, api, object)
	})
	if err != nil {
		return nil, 0, err
	}
	return live, rewritten, setStoredVersions(ctx, api, live, []string{storage})
}

// awaitBridge returns once writes go through the bridge. Before that a rewrite would succeed, and store the old version.
func awaitBridge(ctx context.Context, api client.Client, bridge *definition) error {
	if err := AwaitServed(ctx, api, bridge.Name); err != nil {
		return err
	}
	select {
	case <-time.After(peerDelay):
	case <-ctx.Done():
		return ctx.Err()
	}
	probe := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{%q: "not a boolean"}`, probeField))
	for object, err := range stored(ctx, api, bridge, storageVersion(bridge)) {
		if err != nil {
			return err
		}
		gone := false
		err = await(ctx, func(ctx context.Context) error {
			switch err := api.Patch(ctx, object.DeepCopy(), probe, client.DryRunAll); {
			case err == nil:
				return errors.New("the server still uses the old CRD")
			case apierrors.IsInvalid(err) && strings.Contains(err.Error(), probeField):
				return nil
			case isGone(err, object):
				gone = true
				return nil
			default:
				return err
			}
		})
		if !gone {
			return err
		}
	}
	return nil
}

// storeAgain relies on the server encoding an object afresh for any patch, even an empty one.
// Managers that wrote through a version that goes keep their fields, under the storage version.
func (u upgrade) storeAgain(ctx context.Context, api client.Client, object *unstructured.Unstructured) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		patch, entries := &unstructured.Unstructured{Object: map[string]any{}}, object.GetManagedFields()
		for i, entry := range entries {
			if VersionOf(u.wanted, versionName(entry.APIVersion)) == nil {
				entries[i].APIVersion = object.GetAPIVersion()
				patch.SetManagedFields(entries)
				patch.SetResourceVersion(object.GetResourceVersion())
			}
		}
		content, err := json.Marshal(patch.Object)
		if err != nil {
			return err
		}
		err = api.Patch(ctx, object, client.RawPatch(types.MergePatchType, content), client.FieldOwner(fieldManager))
		if apierrors.IsConflict(err) {
			if err := api.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
		}
		return err
	})
}

func versionName(apiVersion string) string { return path.Base(apiVersion) }
