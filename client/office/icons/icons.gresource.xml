<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/bullpen/icons/scalable/apps">
    <file>org.bullpen.Office.svg</file>
  </gresource>
</gresources>
