package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gangsaw/gangsaw/coordinator"
	"github.com/gangsaw/gangsaw/internal/live"
	"github.com/gangsaw/gangsaw/internal/settings"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [PATH...]",
		Short: "Follow files, take live input, and serve the web interface and API",
		Long: `Keep the database current until signalled: follow the files, take syslog and HTTP
input, feed the outputs, run the alerts, and serve the web interface and API. It
needs no sources, and creates the database. A PATH need not exist yet.

On SIGTERM or Ctrl-C it stores what it has received, and exits with status 0.`,
		Example: `  gangsaw serve '/var/log/nginx/access.log*'
  gangsaw serve --syslog 127.0.0.1:5514
  curl --data-binary @app.log http://127.0.0.1:8988/api/v1/logs`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.serve(cmd.Context(), paths) },
	}
	a.parsingFlags(cmd)
	flags := cmd.Flags()
	a.keyFlag(flags, "listen", "serve.listen", "serve the pages and the API on `HOST:PORT` (default 127.0.0.1:8988)")
	a.keyFlag(flags, "token-file", "serve.token_file", "the `FILE` with the token that requests must carry (or set GANGSAW_TOKEN)")
	a.keyFlag(flags, "ingest-token-file", "serve.ingest_token_file", "the `FILE` with a token that can only send logs")
	a.keyFlag(flags, "cert-file", "serve.cert_file", "serve HTTPS with this certificate `FILE`")
	a.keyFlag(flags, "key-file", "serve.key_file", "the `FILE` with that certificate's key")
	a.keyFlag(flags, "syslog", "inputs.syslog.listen", "take syslog over TCP and UDP on `HOST:PORT`")
	a.keyFlag(flags, "syslog-tls", "inputs.syslog.tls_listen", "take syslog over TLS on `HOST:PORT`, with inputs.syslog.cert_file and key_file")
	return cmd
}

// serveOptions takes addresses and queues from the profile and the flags alone: no port is opened
// because the database remembers it.
func (a *app) serveOptions(paths []string) (coordinator.Options, error) {
	options, err := a.loadOptions(paths, true)
	if err != nil {
		return options, err
	}
	if err := checkPassingOn(options.Settings); err != nil {
		return options, err
	}
	given, err := a.settingsOver("")
	options.Settings.Serve, options.Settings.Inputs, options.Settings.Pipeline = given.Serve, given.Inputs, given.Pipeline
	return options, err
}

func (a *app) serve(ctx context.Context, paths []string) error {
	options, err := a.serveOptions(paths)
	if err != nil {
		return err
	}
	listener, err := listenHTTP(ctx, options.Settings.Serve)
	if err != nil {
		return err
	}
	defer listener.Close()
	service, err := live.Open(ctx, live.Options{
		Session: options,
		Stdout:  a.stdout,
		Reload:  func() (coordinator.Options, error) { return a.serveOptions(paths) },
	})
	if err != nil {
		return err
	}
	for _, in := range service.Status().Inputs {
		if in.Address != "" {
			a.log.Info(fmt.Sprintf("%s listens on %s", in.Name, in.Address))
		}
	}
	a.log.Info(fmt.Sprintf("serving %s on http://%s", options.Settings.Database.Directory, listener.Addr()))

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return service.Run(ctx) })
	group.Go(func() error { return serveHTTP(ctx, listener, service) })
	return group.Wait()
}

func listenHTTP(ctx context.Context, s settings.Serve) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; stop what is using the address, or name another with --listen", err)
	}
	if address, _ := listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
		return nil, errors.Join(errors.New("--listen must be a loopback address"), listener.Close())
	}
	return listener, nil
}

func serveHTTP(ctx context.Context, listener net.Listener, service *live.Service) error {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/v1/logs", service.ServeLogs)
	mux.HandleFunc("POST /api/v1/events/ingest/{agent}", service.ServeEvents)
	mux.HandleFunc("GET /healthz", service.ServeHealth)
	mux.Handle("GET /metrics", service.Metrics())
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	<-ctx.Done()
	return server.Shutdown(context.WithoutCancel(ctx))
}
