package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Store keeps records as WorkloadRecords in the state namespace.
type Store struct {
	view *View
	api  client.Client
}

// NewStore returns the Store of a view's state namespace.
func NewStore(view *View, c *Client) *Store { return &Store{view, c.unthrottled} }

// List reads every record, by name.
func (s *Store) List(ctx context.Context) (map[string]*Stored, error) { return s.view.ReadRecords(ctx) }

// Get reads a record, and returns nil if there is none.
func (s *Store) Get(ctx context.Context, key workload.Key) (*Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name := record.Name(key)
	found, err := s.view.readRecords(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	return found[name], err
}

// Save writes a record over the version given, or creates it if that is empty or it is gone. It returns the new version.
func (s *Store) Save(ctx context.Context, r *record.Record, version string) (string, error) {
	stored, err := r.Encode(s.view.options.StateNamespace)
	if err != nil {
		return "", err
	}
	if version != "" {
		stored.ResourceVersion = version
		err = s.api.Update(ctx, stored)
	}
	if version == "" || apierrors.IsNotFound(err) {
		stored.ResourceVersion = ""
		err = s.api.Create(ctx, stored)
	}
	return stored.ResourceVersion, err
}

// Delete removes a record if it is still of this version.
func (s *Store) Delete(ctx context.Context, key workload.Key, version string) error {
	stored := &snugv1.WorkloadRecord{ObjectMeta: metav1.ObjectMeta{Namespace: s.view.options.StateNamespace, Name: record.Name(key)}}
	return client.IgnoreNotFound(s.api.Delete(ctx, stored, client.Preconditions{ResourceVersion: &version}))
}
