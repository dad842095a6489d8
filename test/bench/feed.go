package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	restwatch "k8s.io/client-go/rest/watch"
)

// object is anything that a feed can send.
type object interface {
	runtime.Object
	metav1.Object
}

// feed plays the API server for one resource. It stores nothing: objects are made when asked for,
// and a write is only echoed to the watcher.
type feed struct {
	count int
	nth   func(i int) object
	// blank returns an object with only its kind, for a bookmark.
	blank     func() object
	mediaType string

	changes chan watch.Event
	writes  atomic.Int64
	// written holds the names written since the last mark.
	written sync.Map
	// unwatched is closed once the watcher has gone.
	unwatched chan struct{}
}

func newFeed(mediaType string, blank func() object, count int, nth func(int) object) *feed {
	return &feed{count: count, nth: nth, blank: blank, mediaType: mediaType, changes: make(chan watch.Event, 100), unwatched: make(chan struct{})}
}

func (f *feed) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	switch {
	case request.Method != http.MethodGet:
		f.write(w, request)
	case request.URL.Query().Get("watch") == "true":
		f.watch(w, request)
	default:
		f.list(w, request)
	}
}

func (f *feed) list(w http.ResponseWriter, request *http.Request) {
	from, _ := strconv.Atoi(request.URL.Query().Get("continue"))
	limit, _ := strconv.Atoi(request.URL.Query().Get("limit"))
	var page struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []object        `json:"items"`
	}
	page.APIVersion, page.Kind = f.blank().GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	page.Kind, page.Metadata.ResourceVersion, page.Items = page.Kind+"List", "1", []object{}
	for i := from; i < f.count; i++ {
		if limit > 0 && i == from+limit {
			page.Metadata.Continue = strconv.Itoa(i)
			break
		}
		page.Items = append(page.Items, f.nth(i))
	}
	answer(w, &page)
}

func (f *feed) watch(w http.ResponseWriter, request *http.Request) {
	codec, _ := runtime.SerializerInfoForMediaType(clientgoscheme.Codecs.SupportedMediaTypes(), f.mediaType)
	frames := streaming.NewEncoder(codec.StreamSerializer.NewFrameWriter(w), codec.StreamSerializer)
	events := restwatch.NewEncoder(frames, codec.Serializer)
	w.Header().Set("Content-Type", f.mediaType)

	// An error means that the caller has gone, which ends the request's context too.
	if request.URL.Query().Get("sendInitialEvents") == "true" {
		for i := range f.count {
			_ = events.Encode(&watch.Event{Type: watch.Added, Object: f.nth(i)})
		}
		bookmark := f.blank()
		bookmark.SetResourceVersion("1")
		bookmark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		_ = events.Encode(&watch.Event{Type: watch.Bookmark, Object: bookmark})
	}
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case event := <-f.changes:
			_ = events.Encode(&event)
		case <-request.Context().Done():
			return
		}
	}
}

func (f *feed) write(w http.ResponseWriter, request *http.Request) {
	written := &unstructured.Unstructured{}
	body, err := io.ReadAll(request.Body)
	if err == nil {
		err = written.UnmarshalJSON(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	written.SetResourceVersion(strconv.FormatInt(1+f.writes.Add(1), 10))
	f.written.Store(written.GetName(), nil)
	select {
	case f.changes <- watch.Event{Type: watch.Modified, Object: written}:
	case <-f.unwatched:
	}
	answer(w, written)
}

func (f *feed) mark() { f.written.Clear() }

func (f *feed) writtenSinceMark() (names int) {
	for range f.written.Range {
		names++
	}
	return names
}

func answer[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}
