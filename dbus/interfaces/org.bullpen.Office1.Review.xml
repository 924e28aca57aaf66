<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!-- The work of one agent or session in one working tree, at /org/bullpen/Office1/review/ID. -->
  <interface name="org.bullpen.Office1.Review">
    <property name="Id" type="s" access="read"/>
    <property name="Name" type="s" access="read"/>
    <property name="Agent" type="s" access="read"/>
    <property name="Session" type="s" access="read"/>
    <!-- The top of the working tree. -->
    <property name="Folder" type="s" access="read"/>
    <property name="IsWorktree" type="b" access="read"/>
    <property name="Branch" type="s" access="read"/>
    <!-- The branch that a worktree merges into. -->
    <property name="Base" type="s" access="read"/>
    <!-- Files, Added and Removed count from the start. -->
    <property name="Files" type="u" access="read"/>
    <property name="Added" type="u" access="read"/>
    <property name="Removed" type="u" access="read"/>
    <!-- NewFiles, NewAdded and NewRemoved count from the last review. -->
    <property name="NewFiles" type="u" access="read"/>
    <property name="NewAdded" type="u" access="read"/>
    <property name="NewRemoved" type="u" access="read"/>
    <property name="Comments" type="u" access="read"/>
    <!-- The names of the others who work in the same folder. -->
    <property name="SharedWith" type="as" access="read"/>
    <!-- The names of the agents, or of the base, that it conflicts with. -->
    <property name="Conflicts" type="as" access="read"/>
    <!-- The ids of those agents' reviews. -->
    <property name="Rivals" type="as" access="read"/>
    <property name="ConflictPaths" type="as" access="read"/>
    <!-- permission, setup, queued, merging, check, teardown or empty. -->
    <property name="Stage" type="s" access="read"/>
    <!-- The terminal of its latest setup, check or teardown. -->
    <property name="Terminal" type="s" access="read"/>
    <!-- Why its last setup or merge failed. -->
    <property name="Failure" type="s" access="read"/>
    <property name="CanHandBack" type="b" access="read"/>
    <!-- Its base has all of its work. -->
    <property name="IsMerged" type="b" access="read"/>
    <!-- The number, or zero. -->
    <property name="PullRequest" type="u" access="read"/>
    <property name="PullRequestUrl" type="s" access="read"/>
    <!-- draft, open, merged or closed. -->
    <property name="PullRequestState" type="s" access="read"/>
    <!-- passed, pending, failed or empty. -->
    <property name="Checks" type="s" access="read"/>
  </interface>
</node>
