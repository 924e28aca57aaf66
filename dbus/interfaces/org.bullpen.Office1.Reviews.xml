<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
  <!--
    Served at /org/bullpen/Office1. Dictionaries and errors are as for org.bullpen.Office1.Manager. `who` is an
    agent, a session, a terminal or the Id of a review. An act has Id, Kind (revert, discard or merge), Name,
    Agent and Summary (s), Notes (as) and TimeUSec (t).
  -->
  <interface name="org.bullpen.Office1.Reviews">
    <!--
      The open work as it is now, each with the properties of org.bullpen.Office1.Review. Option: pull_requests
      (b) asks gh or glab first.
    -->
    <method name="List">
      <annotation name="org.bullpen.Proxy" value="reviews Review"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="reviews" type="aa{sv}" direction="out"/>
    </method>

    <!-- Each has Agents, Names, Reviews and Paths (as), and Base (s) if it is with a base branch. -->
    <method name="ListConflicts">
      <annotation name="org.bullpen.Proxy" value="conflicts Conflict"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="conflicts" type="aa{sv}" direction="out"/>
    </method>

    <!--
      The head has Review, Folder, From and To (s), Notes (as) and Digest (t). A file has Path, Status (added,
      modified, deleted or renamed), OldPath, OldId, NewId and Fold (binary, generated, huge or empty) (s), Added
      and Removed (u), and Viewed (b). A comment has Id, Path, Code and Text (s), Line (u) and IsLineGone (b).
      Options: since (s: review, turn or start), turn (u) for an earlier turn, run (s) for the edits of one run,
      and known (t), which on the private socket waits for another digest.
    -->
    <method name="GetChanges">
      <annotation name="org.bullpen.Proxy" value="changes Changes FileChange Comment"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="changes" type="a{sv}" direction="out"/>
      <arg name="files" type="aa{sv}" direction="out"/>
      <arg name="comments" type="aa{sv}" direction="out"/>
    </method>

    <!--
      A patch that git applies, in Base64. Options: since (s), turn (u) and run (s) as for GetChanges, or from (s)
      and to (s) from its head; paths (as) to limit it, and binary (b).
    -->
    <method name="GetPatch">
      <annotation name="org.bullpen.Proxy" value="get_patch"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="patch" type="s" direction="out"/>
    </method>

    <!-- The text of the file with this OldId or NewId. -->
    <method name="ReadFile">
      <annotation name="org.bullpen.Proxy" value="read_reviewed_file"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="id" type="s" direction="in"/>
      <arg name="text" type="s" direction="out"/>
    </method>

    <!-- The turns that have snapshots, oldest first. Each has Number (u), Prompt (s) and BeganUSec (t). -->
    <method name="ListTurns">
      <annotation name="org.bullpen.Proxy" value="review_turns ReviewTurn"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="turns" type="aa{sv}" direction="out"/>
    </method>

    <!-- Options: file (s), the id of the file that the line is counted in, and replaces (s), a comment's id. -->
    <method name="AddComment">
      <annotation name="org.bullpen.Proxy" value="add_comment Comment"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="line" type="u" direction="in"/>
      <arg name="text" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="comment" type="a{sv}" direction="out"/>
    </method>

    <method name="RemoveComment">
      <annotation name="org.bullpen.Proxy" value="remove_comment"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="id" type="s" direction="in"/>
    </method>

    <!--
      Sends them as one message, and marks the work as reviewed. Options: to (s) as for MarkReviewed, and login
      (as) as for Chat.Send.
    -->
    <method name="SendComments">
      <annotation name="org.bullpen.Proxy" value="send_comments"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="count" type="u" direction="out"/>
    </method>

    <!-- Option: to (s), the tree that the user has seen, if that may be older than the present one. -->
    <method name="MarkReviewed">
      <annotation name="org.bullpen.Proxy" value="mark_reviewed"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!-- The file counts as viewed while it has this NewId. An empty id removes the mark. -->
    <method name="SetViewed">
      <annotation name="org.bullpen.Proxy" value="set_viewed"/>
      <annotation name="org.bullpen.Repeatable" value="true"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="path" type="s" direction="in"/>
      <arg name="id" type="s" direction="in"/>
    </method>

    <!--
      Options: path (s) for a file or a folder, with line (u) for the hunk at that new line and file (s) for the
      NewId that was shown; since (s) and turn (u) as for GetChanges. With no path, it takes the tree back to
      before that turn.
    -->
    <method name="Revert">
      <annotation name="org.bullpen.Proxy" value="revert Act"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="act" type="a{sv}" direction="out"/>
    </method>

    <!--
      Returns when the base has moved and the worktree has gone. Options: squash (b), keep (b), skip_check (b),
      into (s), message (s), and id (s), a UUID with which the call is safe to repeat.
    -->
    <method name="Merge">
      <annotation name="org.bullpen.Proxy" value="merge Act"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="act" type="a{sv}" direction="out"/>
    </method>

    <!-- Makes a call of Merge fail, unless its base has moved already. -->
    <method name="CancelMerge">
      <annotation name="org.bullpen.Proxy" value="cancel_merge"/>
      <arg name="who" type="s" direction="in"/>
    </method>

    <!--
      Commits what is left, pushes, and opens a pull request unless there is one. Options: into (s) and message
      (s).
    -->
    <method name="OpenPullRequest">
      <annotation name="org.bullpen.Proxy" value="open_pull_request Review"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="review" type="a{sv}" direction="out"/>
    </method>

    <!-- Sends the agent the conflict or the output that stopped its merge. Option: login (as). -->
    <method name="HandBack">
      <annotation name="org.bullpen.Proxy" value="hand_back"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!-- Tells both sides of each conflict through the hive. An empty who is everybody. -->
    <method name="TellOfConflicts">
      <annotation name="org.bullpen.Proxy" value="tell_of_conflicts"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="told" type="as" direction="out"/>
    </method>

    <!-- Option: id (s), as for Merge. -->
    <method name="Discard">
      <annotation name="org.bullpen.Proxy" value="discard_work Act"/>
      <arg name="who" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="act" type="a{sv}" direction="out"/>
    </method>

    <!-- What can be undone, latest first. -->
    <method name="ListActs">
      <annotation name="org.bullpen.Proxy" value="acts Act"/>
      <annotation name="org.bullpen.ForAgents" value="true"/>
      <arg name="acts" type="aa{sv}" direction="out"/>
    </method>

    <!-- Takes an act's id or the start of it. It is safe to repeat. -->
    <method name="Undo">
      <annotation name="org.bullpen.Proxy" value="undo Act"/>
      <arg name="id" type="s" direction="in"/>
      <arg name="act" type="a{sv}" direction="out"/>
    </method>
  </interface>
</node>
