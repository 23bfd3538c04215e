package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/gangsaw/gangsaw/internal/fault"
)

// ErrChanged is Save's refusal to overwrite what someone else wrote since the profile was read.
var ErrChanged = errors.New("the profile was changed since it was read; load it again")

// Open reads a profile that is given by path, or by name: NAME.cfg in the working directory, in ./profiles,
// or in gangsaw/profiles under the user's configuration directory. If there is none, the error matches fs.ErrNotExist.
func Open(name string) (*Document, error) {
	file, err := findFile(name)
	if err != nil {
		return nil, err
	}
	data, err := readLimited(file)
	if err != nil {
		return nil, fault.Usagef("cannot read the profile: %w", err)
	}
	return Parse(file, data)
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

// Edit opens a profile, changes it and saves it. It starts again whenever another writer got there first.
func Edit(name string, change func(*Document) error) error {
	for {
		d, err := Open(name)
		if err != nil {
			return err
		}
		if err := change(d); err != nil {
			return err
		}
		if err := d.Save(); !errors.Is(err, ErrChanged) {
			return err
		}
	}
}

// Create writes the profile to a file that does not exist yet.
func (d *Document) Create() error {
	data, err := d.Bytes()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(d.file), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(d.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fault.Usagef("%s exists already; change it with gangsaw profile set, or choose another name", d.file)
	} else if err != nil {
		return err
	}
	if err := fill(file, data); err != nil {
		return errors.Join(err, os.Remove(d.file))
	}
	d.revision = revisionOf(data)
	return nil
}

// Save replaces the file atomically, if it still is as it was read. It keeps the file's mode, owner and symbolic links.
func (d *Document) Save() error {
	if err := d.save(); err != nil {
		return fmt.Errorf("cannot save %s: %w", d.file, err)
	}
	return nil
}

func (d *Document) save() error {
	data, err := d.Bytes()
	if err != nil {
		return err
	}
	if len(data) > maxSize {
		return fault.Usagef("it would be larger than %d MiB, the limit for a profile", maxSize>>20)
	}
	target, err := filepath.EvalSymlinks(d.file)
	if err != nil {
		return err
	}
	// The lock is on the directory, because the file is about to be replaced by another.
	lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	switch current, err := readLimited(target); {
	case err != nil:
		return err
	case revisionOf(current) != d.revision:
		return ErrChanged
	case revisionOf(data) == d.revision:
		return nil
	}
	if err := replace(target, data); err != nil {
		return err
	}
	d.revision = revisionOf(data)
	return nil
}

func replace(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".profile-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = temporary.Chown(int(owner.Uid), int(owner.Gid)) // Only root may give a file away; others keep it.
	}
	if err := errors.Join(temporary.Chmod(info.Mode().Perm()), fill(temporary, data)); err != nil {
		return err
	}
	if err := os.Rename(temporary.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func fill(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
