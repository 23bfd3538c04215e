package settings

import (
	"errors"
	"net/url"
	"time"
)

// Login says how to sign in to a server and whom to trust. It names where a password is, and never
// holds one, since settings are shown and remembered.
type Login struct {
	User         string        `cfg:"user"`
	PasswordFile string        `cfg:"password_file,path"`
	PasswordEnv  string        `cfg:"password_env"`
	CAFile       string        `cfg:"ca_file,path"`
	Timeout      time.Duration `cfg:"timeout" default:"30s" min:"10ms"`
}

func (l *Login) check(at place) {
	switch hasPassword := l.PasswordFile+l.PasswordEnv != ""; {
	case l.PasswordFile != "" && l.PasswordEnv != "":
		at.at("password_env").fail("password_file is set too; keep one")
	case hasPassword && l.User == "":
		at.at("user").fail("a password needs a user; set it")
	case !hasPassword && l.User != "":
		at.at("user").fail("a user needs a password; set password_file or password_env")
	}
}

// Endpoint is an HTTP server that is sent to.
type Endpoint struct {
	URL       string `cfg:"url"`
	URLFile   string `cfg:"url_file,path"`
	URLEnv    string `cfg:"url_env"`
	TokenFile string `cfg:"token_file,path"`
	TokenEnv  string `cfg:"token_env"`
	Login     Login  `cfg:""`
}

// ParseURL reads the address of an endpoint. Its error does not repeat the text, which may be a secret.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the URL must be written as http://HOST:PORT/PATH or https://HOST:PORT/PATH")
	}
	return u, nil
}

func (e *Endpoint) require(at place) {
	switch tokens := countSet(e.TokenFile, e.TokenEnv); {
	case countSet(e.URL, e.URLFile, e.URLEnv) != 1:
		at.at("url").fail("set exactly one of url, url_file and url_env")
	case tokens+countSet(e.Login.User) > 1:
		at.fail("set only one of user, token_file and token_env")
	case e.URL != "":
		switch u, err := ParseURL(e.URL); {
		case err != nil:
			at.at("url").fail("%v", err)
		case u.User != nil:
			at.at("url").fail("a profile is shown and remembered, so its URLs hold no password; use user with password_file or password_env")
		case u.Hostname() == "hooks.slack.com":
			at.at("url").fail("a Slack webhook's URL is a secret, and a profile is shown and remembered; use url_file or url_env")
		}
	}
}

func countSet(values ...string) (n int) {
	for _, value := range values {
		if value != "" {
			n++
		}
	}
	return n
}

// refuse fails those of the keys that are set, since they mean nothing to a member of this type.
func (p place) refuse(kind string, keys ...string) {
	for _, key := range keys {
		if here := p.at(key); here.value() != "" {
			here.fail("this key does not go with type = %s; remove it", kind)
		}
	}
}
