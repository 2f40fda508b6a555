<?xml version="1.0"?>
<!-- Shared memory that holds a whole map. docs/performance.md says when that helps. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_maps</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="with_room_for_maps" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>room_for_maps</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
