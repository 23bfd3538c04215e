package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/gangsaw/gangsaw/internal/version"
)

// manualCommand is for packagers. The pages come from the help texts, so the two cannot drift apart.
func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "write-manual DIR",
		Short:  "Write a manual page for each command into a directory",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.DisableAutoGenTag = true
			keepLayout(root)
			return doc.GenManTree(root, &doc.GenManHeader{Manual: "gangsaw manual", Source: "gangsaw " + version.String()}, args[0])
		},
	}
}

// keepLayout fences the indented paragraphs of the help texts, which the pages' Markdown would otherwise fill.
func keepLayout(command *cobra.Command) {
	paragraphs := strings.Split(command.Long, "\n\n")
	for i, paragraph := range paragraphs {
		if strings.Contains("\n"+paragraph, "\n  ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		}
	}
	command.Long = strings.Join(paragraphs, "\n\n")
	for _, child := range command.Commands() {
		keepLayout(child)
	}
}
