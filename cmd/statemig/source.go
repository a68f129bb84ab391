package main

import (
	"github.com/spf13/cobra"

	"statemig/internal/container"
	"statemig/internal/savepoint"
	"statemig/internal/settings"
)

func resolveSettings(command *cobra.Command) (settings.Settings, error) {
	return settings.Resolve(settings.Sources{Flags: command.Flags()})
}

// openSource opens a savepoint, which may lack files.
func openSource(command *cobra.Command, location string, access savepoint.Access, chosen settings.Settings) (*container.Source, error) {
	return container.Open(command.Context(), location, container.Options{Access: access, PathPrefixes: chosen.PathPrefixes})
}

// openWhole opens a savepoint that has all its files.
func openWhole(command *cobra.Command, location string, access savepoint.Access, chosen settings.Settings) (*container.Source, error) {
	source, err := openSource(command, location, access, chosen)
	if err != nil {
		return nil, err
	}
	if err := source.RequireFiles(); err != nil {
		_ = source.Close()
		return nil, err
	}
	return source, nil
}
