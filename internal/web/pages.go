package web

import (
	"bytes"
	"embed"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

//go:embed assets
var assets embed.FS

// pageRoutes serves the one document under each page's address; assets/app.js has the same list.
func (s *site) pageRoutes() []route {
	routes := []route{{"GET /assets/{file...}", anyone, func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Cache-Control", "no-cache")
		return serveAsset(w, r, r.PathValue("file"))
	}}}
	for path := range strings.FieldsSeq("{$} search event-types fields rejects alerts sql pipeline config") {
		routes = append(routes, route{"GET /" + path, anyone, s.page})
	}
	return routes
}

// page gives a browser the sign-in at the address that it asked for, so a link survives signing in.
func (s *site) page(w http.ResponseWriter, r *http.Request) error {
	err := s.guard.allow(r, operator)
	switch {
	case err == nil:
		return serveAsset(w, r, "index.html")
	case strings.Contains(r.Header.Get("Accept"), "text/html"):
		return serveAsset(w, r, "sign-in.html")
	default:
		return err
	}
}

func serveAsset(w http.ResponseWriter, r *http.Request, name string) error {
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		return refusef(http.StatusNotFound, "there is no such file")
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, xxh3.Hash(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
